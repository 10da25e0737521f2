"""Every reader on small files: saved in other ways, and damaged at random."""

import copy
import gzip
import io
import json
import pickle
import re
import tarfile
import unicodedata
import zipfile
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from datamodules.agreement.linzen_format import COLUMNS, read_linzen
from datamodules.agreement.simplified_format import read_simplified
from datamodules.compositional import sparql
from datamodules.compositional.catalog import load_pairs
from datamodules.compositional.trees import target_structure
from datamodules.errors import InputError
from datamodules.files import read_lines
from datamodules.mining import reading as mining
from datamodules.parallel.reading import read_pair, unescape
from datamodules.sequences import TypeTable
from datamodules.suites.catalog import load_suite
from datamodules.suites.formulas import Formula
from datamodules.suites.slots import Template
from datamodules.suites.verb_lists import load_verbs
from datamodules.text.reading import read_text
from datamodules.treebanks.brackets import read_brackets
from datamodules.treebanks.conllu_format import read_conllu
from datamodules.treebanks.propbank import Skeletons
from datamodules.treebanks.treebank import as_arrays
from datamodules.treebanks.word_tables import read_word_table
from datamodules.verbs.reading import read_entries
from datamodules.yaml_files import read_yaml


def texts(corpus):
    return corpus.words.texts(corpus.types).to_pylist(), corpus["key"].tolist()


def suite(path):
    found = load_suite(path)
    return found.fingerprint, found.items.drop(columns="line", errors="ignore").to_csv()


def trees(sentences):
    sentences = list(sentences)
    as_arrays(("train", each) for each in sentences)
    return [(list(each.words), each.labels, each.heads) for each in sentences]


def conllu(path):
    return trees(read_conllu(path, read_lines(path)))


def plain_text(path):
    return read_text(path, table := TypeTable(), "whitespace")[0].texts(table.types).to_pylist()


def parallel(path):
    path.with_name("other").write_text("a\nb\n")
    return read_pair(path, path.with_name("other"), table := TypeTable(unescape))[0].texts(table.types).to_pylist()


def gold(path):
    path.with_suffix(".text").write_text("the dog barks <eos>\ndogs bark <eos>\n")
    return suite(path)


def mined(path):
    (layout,) = mining.input_files([str(path)]).values()
    found = list(mining.gold_trees(path) if layout == mining.CONLLU else mining.paragraphs(path, layout))
    return json.dumps(found, ensure_ascii=False).encode()


def cfq(path):
    (path.parent / "splits").mkdir(exist_ok=True)
    for name, content in {"dataset.json": CFQ_ROWS, "splits/split.json": CFQ_SPLIT}.items():
        own = name.endswith(path.name)
        (path.parent / name).write_bytes(path.read_bytes() if own else json.dumps(content).encode())
    return load_pairs(path.parent / "splits/split.json")


CFQ_ROWS = [{"questionPatternModEntities": "Did M0 win?", "sparqlPatternModEntities": "SELECT count(*) { M0 ns:a b }"}]
CFQ_SPLIT = {"trainIdxs": [0], "devIdxs": [], "testIdxs": [0]}
REGIONS = [{"condition_name": name, "regions": [{"region_number": 1, "content": name}]} for name in ("é", "b")]
SYNTAXGYM = {
    "meta": {"metric": "sum"},
    "predictions": [{"formula": "(1;%é%) < (*;%b%)"}],
    "items": [{"item_number": 1, "conditions": REGIONS}],
}
TEMPLATES = {
    "words": {"noun": "café/cafés, dog/dogs", "verb": ["is/are"]},
    "templates": {"pp": "the {noun1:s} by {noun2:a} {verb:s*}", "npi": {"one": ["[no|the] {noun:s=pl} ever"]}},
    "phenomena": {"all": ["pp", "npi"]},
    "size": 1,
}
CONLLU = (
    "# sent_id = a\n1-2\tx\t_\t_\t_\t_\t_\t_\t_\t_\n1\tCafés\t_\tNOUN\tNNS\tCase=Acc,Nom\t2\tnsubj\t_\t_\n"
    '2\topen\t_\tVERB\tVBP\t_\t0\troot\t_\t_\n\n1\t"\t_\tPUNCT\t,\t_\t0\troot\t_\t_\n'
)
TAB = "class\tform\tprefix\tsent\tlen_prefix\ttype\tpattern\tn_attr\tcorrect_number\n" + "".join(
    f"{kind}\t{form}\tcafés\tcafés are <eos>\t1\toriginal\tp\t0\tplur\n"
    for kind, form in (("correct", "are"), ("wrong", "is"))
)
TABLES = {
    "linzen.csv": (
        lambda path: texts(read_linzen(path)),
        ",".join(COLUMNS) + "\nkeys to cafés are,NNS IN NNS VBP,VBP,1,4,1,NNS,0\ndog is,NN VBZ,VBZ,1,2,0,na,0\n",
    ),
    "pairs.csv": (suite, "good,bad,kind\nThe café is,*The café are,1\nHe is,He are,2\n"),
    "forms.csv": (load_verbs, "sing,plur\nsautés,sauté\nis,are\n"),
    "words.csv": (lambda path: trees(read_word_table(path)), "sentence,word,head,x\n1,Cafés,2,a\n,open,0,\n2,Go,0,b\n"),
    "verbs.csv": (read_entries, "verb,past,verb_ipa,past_ipa,freq\nsauté,sautéed,,,2.5\nsing,sang,sun,sæn,3\n"),
    "examples.csv": (load_pairs, "input,output,tree\ncafé twice,A A,(twice café)\nwalk,B,walk\n"),
}
DOCUMENTS = {
    "suite.json": (suite, SYNTAXGYM),
    "templates.yaml": (suite, TEMPLATES),
    "pair.jsonl": (suite, {"good": "café is", "bad": "café are", "kind": 1}),
    "wiki.jsonl": (mined, {"id": 1, "text": "Cafés open.\nDogs bark."}),
    "dataset.json": (cfq, CFQ_ROWS),
    "split.json": (cfq, CFQ_SPLIT),
}
LINES = {
    "numpred.test.0": (lambda path: texts(read_simplified([path])), "VBZ\tthe café\nVBP\tdogs , however ,\n"),
    "text.txt": (plain_text, "The café is open.\nDogs bark.\n"),
    "train.en": (parallel, "the café &apos;s door\ndogs bark\n"),
    "prose.txt": (mined, "The café is open [1]. It is.\nDogs bark.\n"),
    "gold.conllu": (mined, CONLLU),
    "arcs.conllu": (conllu, CONLLU),
    "trees.ptb": (
        lambda path: trees(read_brackets(path, read_lines(path))),
        "(ROOT (S (NP-SBJ (NNS Cafés))\n (VP (VBP open) (-NONE- *))))\n(X (-LRB- -LRB-))\n",
    ),
    "clams.txt": (suite, "True\tthe café , then , is\nFalse\tthe café , then , are\n"),
    "generated.tab": (suite, TAB),
    "subset.gold": (gold, "2\tbarks\tbark\t0\n1\tbark\tbarks\t0\n"),
    "unimorph": (read_entries, "sauté\tsautéed\tV;PST\nsing\tsings\tV;3;SG;PRS\n"),
    "bare.tsv": (load_pairs, "café , left\tf ( x , y )\nwalk\tWALK\n"),
    "scan.txt": (load_pairs, "IN: jump twice OUT: JUMP JUMP\nIN: walk OUT: WALK\n"),
    "recipe.yaml": (
        lambda path: read_yaml(path, "recipe", yaml.SafeLoader),
        "a: &x {b: [1, é]}\nc: {<<: *x}\nd: 2020-01-01\n",
    ),
}
FILES = (
    TABLES | LINES | {name: (read, json.dumps(value, ensure_ascii=False)) for name, (read, value) in DOCUMENTS.items()}
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("any")

    def written_and_read(name, content, reader=None):
        (path := folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return (reader or FILES[name][0])(path)

    return written_and_read


def workbook(text):
    book = openpyxl.Workbook()
    for line in text.splitlines():
        book.active.append([int(cell) if cell.isdigit() else cell or None for cell in line.split(",")])
    book.save(packed := io.BytesIO())
    return packed.getvalue()


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize("name", [name for name in FILES if name != "dataset.json"])
def test_line_ends_byte_order_marks_and_split_accents_change_nothing(read, name):
    text = FILES[name][1]
    saved = "".join(f"\ufeff{line}\r\n" for line in decomposed(text).splitlines())
    assert read(name, saved) == read(name, text)
    with pytest.raises(InputError, match="save the file as UTF-8"):
        read(name, text.replace("é", "e").encode("utf-16-le"))


@pytest.mark.parametrize("name", TABLES)
def test_a_table_may_be_a_workbook_and_repeat_its_header(read, name):
    reader, text = TABLES[name]
    saved = "Title\n\n" + decomposed(text) + text.splitlines()[0].upper()
    assert read(name, saved) == read(name, text) == read("table.xlsx", workbook(saved), reader)
    with pytest.raises(InputError, match="header"):  # as a spreadsheet saves lines that it has not cut into columns
        read(name, "".join(f'"{line}"\n' for line in text.splitlines()))


@pytest.mark.parametrize("name", ["suite.json", "pair.jsonl", "wiki.jsonl"])
def test_json_escapes_are_read_as_their_text(read, name):
    text = FILES[name][1]
    assert read(name, text.replace("é", "e\\u0301", 1)) == read(name, text)
    with pytest.raises(InputError, match="surrogate"):
        read(name, text.replace("é", "\\ud800"))


@pytest.mark.parametrize("name", ["numpred.test.0", "clams.txt", "bare.tsv", "arcs.conllu"])
def test_a_spreadsheets_quotes_are_undone(read, name):
    rows = [line.split("\t") for line in FILES[name][1].splitlines()]
    rows = [['"' + cell.replace('"', '""') + '"' if {*',"'} & {*cell} else cell for cell in row] for row in rows]
    saved = "".join("\t".join(row + [""] * (max(map(len, rows)) - len(row))) + "\n" for row in rows)
    assert read(name, saved) == read(name, FILES[name][1])


def test_excels_escapes_are_undone(read):
    assert read("a.xlsx", workbook("good,bad\nHe_x000D_ is,He are"), suite) == read(
        "pairs.csv", "good,bad\nHe is,He are"
    )


def test_a_pair_that_was_typed_in_two_ways_is_pointed_out(read, caplog):
    read(
        "pairs.csv",
        "good,bad\nit\u2019s a,it\u2019s b\nit isn\u2019t,it aren't\nit\u200b is,it are\nthe boy's,the boys\n",
    )
    assert re.search("line 3: .* 2 pairs", caplog.text)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("pairs.csv", "good,bad\nhe is,#NAME?\n", "line 2: bad is #NAME"),
        ("pair.jsonl", '\n{"good": "a", "bad": "b", "bad": "c"}', "line 2: the key 'bad' comes twice"),
        ("wiki.jsonl", '[\n{"text": "Dogs bark."}\n]', "line 1: this is not a line of JSON"),
        ("clams.txt", "True\ta\tremark\n", "line 1: expected two columns"),
        ("dataset.json", f"[{'9' * 5000}]", "not JSON"),
        ("recipe.yaml", "seeds: 1\nseeds: 2\n", "line 2: the key seeds comes twice"),
        ("recipe.yaml", "title: 2020-13-45\n", "not a YAML recipe"),
        ("suite.json", json.dumps(SYNTAXGYM).replace('"region_number": 1', '"region_number": 1.5'), "not whole"),
    ],
    ids=lambda value: value[:12],
)
def test_what_could_be_misread_is_refused(read, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(name, text)


PIECES = [
    *"\t\n ,;|\"'()[]{}#%*&:=/\\-_.0\0\xa0\u2028\xb2\u0663\u0130",
    "9" * 5000,
    "1e999",
    "\\ud800",
    "!!int ",
    "\n\n",
]
EDITS = st.lists(
    st.tuples(st.integers(0, 999), st.integers(0, 3), st.sampled_from(["", *PIECES]) | st.integers(0, 999)),
    min_size=1,
    max_size=3,
)
VALUES = st.sampled_from([None, True, -1, 1.5, 10**400, float("inf"), "", " ", "x", "\ud800", [], [[]], {}, {"": {}}])


def edited(text, edits):
    """Each edit replaces some tokens by a troublesome piece, or by another of the tokens."""
    tokens = re.findall(r"\w+|\W", text)
    for place, length, new in edits:
        place, new = place % (len(tokens) + 1), new if isinstance(new, str) else tokens[new % len(tokens)]
        tokens[place : place + length] = [new]
    return "".join(tokens)


def with_one_value_replaced(value, data):
    if not value or not isinstance(value, dict | list) or not data.draw(st.integers(0, 4)):
        return data.draw(VALUES)
    changed, key = (
        copy.copy(value),
        data.draw(st.sampled_from([*value] if isinstance(value, dict) else range(len(value)))),
    )
    changed[key] = with_one_value_replaced(value[key], data)
    return changed


quick = settings(max_examples=25)


@pytest.mark.parametrize("name", FILES)
@quick
@given(EDITS)
def test_any_damage_gives_a_result_or_an_input_error(read, name, edits):
    with suppress(InputError):
        read(name, edited(FILES[name][1], edits))


@pytest.mark.parametrize("name", [*DOCUMENTS, "pairs.pickle"])
@quick
@given(st.data())
def test_any_value_in_a_document_gives_a_result_or_an_input_error(read, name, data):
    reader, value = DOCUMENTS.get(name, (suite, {"sing_plur": [["a", "b"], ["a", "b", "c"]]}))
    with suppress(InputError):
        read(name, (json.dumps if name in DOCUMENTS else pickle.dumps)(with_one_value_replaced(value, data)), reader)


@pytest.fixture(scope="module")
def archives():
    with tarfile.open(fileobj=(tar := io.BytesIO()), mode="w:gz") as members:
        member = tarfile.TarInfo("a/data/google/ewt/b/00/c.xml.gold_skel")
        member.size = len(skeleton := b"c 0 0 [WORD] UH (TOP(INTJ*)) - -\n")
        members.addfile(member, io.BytesIO(skeleton))
    return {
        "a.csv.gz": (suite, gzip.compress(FILES["pairs.csv"][1].encode())),
        "a.xlsx": (suite, workbook(FILES["pairs.csv"][1])),
        "a.tar.gz": (Skeletons, tar.getvalue()),
    }


@pytest.mark.parametrize("name", ["a.csv.gz", "a.xlsx", "a.tar.gz"])
@quick
@given(st.integers(0, 9999), st.binary(max_size=2))
def test_any_damage_to_an_archive_gives_a_result_or_an_input_error(read, archives, name, place, new):
    reader, content = archives[name]
    place %= len(content)
    with suppress(InputError):
        read(name, content[:place] + new + content[place + 1 :], reader)


@quick
@given(EDITS)
def test_any_damage_to_a_sheet_gives_a_result_or_an_input_error(read, archives, edits):
    with zipfile.ZipFile(io.BytesIO(archives["a.xlsx"][1])) as old, zipfile.ZipFile(new := io.BytesIO(), "w") as book:
        for name in old.namelist():
            book.writestr(
                name, edited(old.read(name).decode(), edits) if Path(name).stem == "sheet1" else old.read(name)
            )
    with suppress(InputError):
        read("a.xlsx", new.getvalue(), suite)


@given(EDITS)
def test_any_formula_template_or_query_gives_a_result_or_an_input_error(edits):
    with suppress(InputError):
        formula = Formula(edited("[(1;%a%) - 2.5 < (*;%b%)] & 1 = 1", edits))
        formula.holds(dict.fromkeys(formula.regions, 1.0))
    with suppress(InputError):
        template = Template(edited("[no|the] {noun1:s} by {noun2:a=pl} {verb:s*} {noun:2}", edits), ["noun", "verb"])
        for numbers in template.conditions():
            template.describe(numbers)
    target_structure(edited("SELECT count ( * ) WHERE { M0 a b . FILTER ( M0 != M1 ) }", edits))
    target_structure(edited("* cat ( x _ 1 ) ; eat . agent ( x _ 2 , f ( x _ 1 ) )", edits))
    sparql.from_intermediate(edited("COUNT M0 { a { M1 M2 } }", edits))
