"""SCAN, readers of pairs, CFQ's intermediate representation, divergences and the splitter."""

import hashlib
import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lightning_sva as sva
from datamodules.compositional import scan, sparql
from datamodules.compositional.catalog import load_pairs
from datamodules.compositional.divergence import chernoff, count
from datamodules.compositional.examples import Example, Node
from datamodules.compositional.trees import bracketed_tree, target_structure, to_brackets
from lightning_sva.cli.main import main

# The released files: their lines, and the start of the SHA-256 of the distinct ones in order.
RELEASED = {
    ("scan", "all"): (20910, "6be4b39bc8bf3a20be810b69"),
    ("scan/add-jump", "train"): (14670, "ae3363dd3a3805b969124fd6"),
    ("scan/add-jump", "test"): (7706, "522454c6280eab957dfc4ea9"),
    ("scan/add-turn-left", "train"): (21890, "f5a78e04a9c4e99fdae67520"),
    ("scan/add-turn-left", "test"): (1208, "14dd6316d16204d2871678ee"),
    ("scan/length", "train"): (16990, "7ffb97f45029871c94bede7e"),
    ("scan/length", "test"): (3920, "3297fd0b676c391f7bc3a738"),
    ("scan/around-right", "train"): (15225, "f2b91818e1216d5c95bf050c"),
    ("scan/around-right", "test"): (4476, "8e1297eb61d98ff61ef480e9"),
    ("scan/jump-around-right", "train"): (18528, "48179f66fd28dcea987bfcdc"),
    ("scan/jump-around-right", "test"): (1173, "68ad864f20ede044558e899a"),
    ("scan/opposite-right", "train"): (15225, "152a78134665d1ecefc7be84"),
    ("scan/opposite-right", "test"): (4476, "9f337575c283168ade848bdf"),
    ("scan/right", "train"): (15225, "b2bb5aaafd620068a41e43d5"),
    ("scan/right", "test"): (4476, "666691ecf2889a4d1acdfd6d"),
    ("scan/simple", "train"): (16728, "e1a2f7b9d7debe267ae7c3ed"),
    ("scan/simple", "test"): (4182, "7057e2e02af1eb9d733cd86c"),
    ("scan/mcd1", "train"): (8365, "36d2c493633ca8b474f8d671"),
    ("scan/mcd1", "test"): (1045, "8fb88a6fb2ecd6ebeed9c91e"),
    ("scan/mcd2", "train"): (8365, "d58f7b97b3d9fca9a5a0a5b2"),
    ("scan/mcd2", "test"): (1045, "04fcfa7cf7432535b58be504"),
    ("scan/mcd3", "train"): (8365, "567dece2152cd431c6b436aa"),
    ("scan/mcd3", "test"): (1045, "e17a3c01ed71c5f51b280cda"),
}


@st.composite
def trees(draw):
    """Each node hangs under an earlier one."""
    parents = [draw(st.integers(0, node)) for node in range(draw(st.integers(0, 8)))]

    def build(node):
        children = (build(child) for child, parent in enumerate(parents, 1) if parent == node)
        return Node(draw(st.sampled_from("ab")), tuple(children))

    return build(0)


def released(name, part):
    return pytest.param(name, part, marks=[pytest.mark.real_data] * (name.removeprefix("scan/") in scan.SAMPLED))


def values(table):
    return table.set_index("metric")["value"]


@pytest.mark.parametrize(("name", "part"), [released(*key) for key in RELEASED])
def test_scan_is_the_released_one(name, part):
    lines = [f"IN: {each.source} OUT: {each.target}\n" for each in load_pairs(name).parts[part]]
    assert (len(lines), hashlib.sha256("".join(sorted(set(lines))).encode()).hexdigest()[:24]) == RELEASED[name, part]


def test_chernoffs_coefficient():
    train, test = np.array([1, 1, 998, 0]), np.array([4, 4, 0, 2])
    assert [chernoff(train, test, power) for power in (0.1, 0.5)] == pytest.approx([0.44, 0.04], abs=0.005)
    assert chernoff(train, 3 * train, 0.1) == pytest.approx(1)


def all_parts(tree):
    """By brute force: each set of 2 to 5 nodes in which all but one have their parent."""
    labels, waiting = {}, [((), tree)]
    while waiting:
        path, node = waiting.pop()
        labels[path] = node.label
        waiting += [((*path, place), child) for place, child in enumerate(node.children)]
    chosen = (paths for size in range(2, 6) for paths in itertools.combinations(sorted(labels), size))
    connected = (paths for paths in chosen if all(path[:-1] in paths for path in paths[1:]))
    return {tuple((path[len(paths[0]) :], labels[path]) for path in paths) for paths in connected}


@given(trees(), trees())
def test_compounds_are_the_connected_parts_of_a_tree(first, second):
    compounds = count([Example("", "", tree) for tree in (first, second)]).compounds
    parts = all_parts(first), all_parts(second)
    assert (compounds @ compounds.T).toarray().tolist() == [[len(a & b) for b in parts] for a in parts]
    assert bracketed_tree(to_brackets(first)) == first


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("add-jump", (0.076, 0.224)),
        ("length", (0.040, 0.193)),
        pytest.param("simple", (0, 0.001), marks=pytest.mark.real_data),
        pytest.param("mcd1", (0.026, 0.712), marks=pytest.mark.real_data),
        pytest.param("mcd2", (0.044, 0.705), marks=pytest.mark.real_data),
        pytest.param("mcd3", (0.022, 0.711), marks=pytest.mark.real_data),
    ],
)
def test_the_divergences_of_scans_splits(name, expected):
    assert sva.measure_split(f"scan/{name}")["value"][:2].tolist() == pytest.approx(expected, abs=0.0006)


def test_the_splitter_beats_the_released_splits(tmp_path):
    found = values(sva.split_data("scan", tmp_path / "out", train_size=8365, test_size=1045))
    assert found["compound_divergence"] > 0.712 and found["atom_divergence"] <= 0.02
    train, test = (pd.read_csv(tmp_path / "out" / f"{part}.tsv", sep="\t")["source"] for part in ("train", "test"))
    assert (len(train), len(test), len({*train, *test})) == (8365, 1045, 9410)
    assert values(sva.measure_split(tmp_path / "out"))[:2].tolist() == pytest.approx(found[:2].tolist())


def test_a_split_from_targets_alone_at_a_given_divergence(tmp_path):
    words = [f"f{number}" for number in range(12)]
    rows = [(f"{a} {b} {c}", f"{a} ( {b} ( {c} ) )") for a, b, c in itertools.product(words, repeat=3)]
    pd.DataFrame([*rows, (rows[0][0], "f1 ( f1 )")], columns=["Input", "Output"]).to_csv(tmp_path / "own.csv", sep=";")
    assert (
        main(
            ["data", "split", str(tmp_path / "own.csv"), "--compound-divergence", "0.5", "--out", str(tmp_path / "out")]
        )
        == 0
    )
    found = values(pd.read_csv(tmp_path / "out" / "divergence.csv"))
    assert found["compound_divergence"] == pytest.approx(0.5, abs=0.01) and found["compound_divergence_random"] < 0.4
    assert found["unseen_atom_share"] == 0 and found["atom_divergence"] <= 0.02
    assert main(["data", "split", str(tmp_path / "own.csv"), "--out", str(tmp_path / "out")]) == 2


def test_the_constructed_corpus_is_split_by_its_rules(tmp_path, monkeypatch, tiny):
    monkeypatch.setattr("lightning_sva.runs.splitting._SENTENCES", 2000)
    found = values(sva.split_data("constructed", tmp_path / "out"))
    assert found["compound_divergence"] > found["compound_divergence_random"] + 0.2
    sva.fit(tiny, {"data.path": tmp_path / "out" / "train.tsv", "trainer.max_epochs": 1}, out=tmp_path / "run")
    results = sva.test(tmp_path / "run", {"data.path": tmp_path / "out" / "test.tsv", "data.test_share": 1})
    assert results.query("metric == 'skipped'")["n"].max() == 100


@pytest.mark.parametrize(
    ("target", "compounds"),
    [
        ("f(g(x), y)", {"f 1 g", "g 1 x", "f 2 y"}),
        ("(f (g x) y)", {"f 1 g", "g 1 x", "f 2 y"}),
        ("* cat ( x _ 1 ) ; see . agent ( x _ 2 , Emma )", {"* cat 1 x", "see . agent 1 x", "see . agent 2 Emma"}),
        ("A B A", {"A B", "B A"}),
        ("SELECT count ( * ) WHERE { M0 r ?x0 . ?x0 a b }", {"r 0 M0", "r 1 ?x0", "a 0 ?x0", "a 1 b", "a 0 = r 1"}),
    ],
)
def test_a_targets_own_compounds(target, compounds):
    assert target_structure(target)[1] == compounds


@given(st.text("() ab", max_size=12))
def test_any_brackets_give_a_tree_or_an_error(text):
    target_structure(text or "a")
    try:
        assert to_brackets(bracketed_tree(text)).count("a") == text.count("a")
    except sva.InputError as error:
        assert "the tree" in str(error)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a b,c\n", "line 1: the row has 1 tab-separated cells"),
        ("source,target\na,\n", "line 2: a source and a target"),
        ("source,target,tree\na,b,(f x\n", "line 2: the tree lacks"),
        ("source,target,tree\na,b,(f x)\nc,d,\n", "line 3: either every row"),
        ("source,target,tree\na,b," + "(f " * 500, "deeper than 200"),
        ("source,target,tree\na,b,(f" + " x" * 60 + ")\nc,d,y", "over 100,000 compounds"),
        ("a\tb\nc\td\n", "always had unseen atoms"),
        ("\n", "from 1 to"),
    ],
)
def test_mistakes_are_named(text, cause, tmp_path):
    (tmp_path / "pairs.txt").write_text(text)
    with pytest.raises(sva.InputError, match=cause):
        sva.split_data(tmp_path / "pairs.txt", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_intermediate_representation():
    query = "SELECT count ( * ) WHERE { FILTER ( M0 != M1 ) . M0 r M1 . M0 r M2 . M1 a b }"
    short = "COUNT M0 { not { M1 } r { M1 M2 } } M1 { a { b } }"
    assert sparql.to_intermediate(sparql.parse(query)) == short and sparql.from_intermediate(short) == query
    assert {
        sparql.from_intermediate(each) for each in (short[:-2], short + " }", short[6:], "COUNT", "COUNT M0 { r { } }")
    } == {None}


@pytest.mark.real_data
def test_every_query_of_cfq_survives_the_round_trip():
    parts = load_pairs("cfq/mcd1").parts
    assert [*map(len, parts.values())] == [95_743, 11_968, 11_968]
    queries = {each.target for part in parts.values() for each in part}
    assert all(sparql.from_intermediate(sparql.to_intermediate(sparql.parse(query))) == query for query in queries)


@pytest.mark.real_data
def test_cogs_is_tested_on_its_generalization_set():
    parts = load_pairs("cogs").parts
    assert [*map(len, parts.values())] == [24_155, 3000, 21_000] and len({each.case for each in parts["test"]}) == 21
