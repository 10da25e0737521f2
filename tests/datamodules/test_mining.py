import gzip
import json
import os
import signal
import textwrap

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lightning_sva as sva
from datamodules.agreement.linzen_format import read_linzen
from datamodules.agreement.rows import Parsed
from datamodules.constructed import generate, linzen_table, to_conllu
from datamodules.errors import InputError
from datamodules.mining.dependencies import Rules, could_agree
from datamodules.mining.reading import input_files, paragraphs
from lightning_sva.cli.main import main

MODEL = os.environ.get("SVA_TEST_SPACY_MODEL")
needs_spacy = pytest.mark.skipif(not MODEL, reason="needs en_core_web_sm at SVA_TEST_SPACY_MODEL")
PROSE = [
    "The keys to the cabinet are on the table. Dr. Smith's dog, which J. R. Jones found, barks at night.",
    "It rained. The author of these books has written many letters. The keys to the cabinet are on the table.",
]


def parsed(text):
    """From word/TAG/head/relation."""
    words, tags, heads, relations = zip(*(token.split("/") for token in text.split()), strict=True)
    return Parsed(words, tags, list(map(int, heads)), relations)


def conllu(*sentences):
    rows = (enumerate(zip(*parsed(each), strict=True), 1) for each in sentences)
    return "\n".join("".join(f"{n}\t{w}\t_\t_\t{t}\t_\t{h}\t{r}\t_\t_\n" for n, (w, t, h, r) in each) for each in rows)


def read(path):
    return list(paragraphs(path, input_files([str(path)])[path]))


def mined(folder, text, name="in.conllu", **options):
    (folder / name).write_text(text)
    (out := folder / "out.tsv").unlink(missing_ok=True)
    found = sva.mine(folder / name, out=out, **options)
    assert len(read_linzen(out)) == found["rows"].sum()
    return pd.read_csv(out, sep="\t", keep_default_na=False), found


@pytest.mark.parametrize(
    ("sentence", "expected", "is_auxiliary"),
    [
        ("dogs/NNS/2/nsubj bark/VBP/0/root", [(0, 1)], False),
        ("dogs/NNS/3/nsubj are/VBP/3/cop loud/JJ/0/root", [(0, 1)], False),
        ("dogs/NNS/2/nsubj are/VBP/0/ROOT loud/JJ/2/acomp", [(0, 1)], False),
        ("dogs/NNS/4/nsubj:pass have/VBP/4/aux been/VBN/4/aux:pass fed/VBN/0/root", [(0, 1)], True),
        ("dog/NN/3/nsubjpass is/VBZ/3/auxpass fed/VBN/0/ROOT", [(0, 1)], True),
        ("dogs/NNS/3/nsubj will/MD/3/aux bark/VBP/0/root", [], False),
        ("they/PRP/2/nsubj bark/VBP/0/root", [], False),
        ("dogs/NNS/2/nsubj barked/VBD/0/root", [], False),
        (
            "point/NN/5/nsubj:outer is/VBZ/5/cop that/IN/5/mark dogs/NNS/5/nsubj bark/VBP/0/root",
            [(0, 1), (3, 4)],
            False,
        ),
    ],
)
def test_the_agreeing_word_is_the_first_verb_of_the_clause(sentence, expected, is_auxiliary):
    assert Rules().dependencies(parsed(sentence)) == expected
    assert Rules(auxiliaries=False).dependencies(parsed(sentence)) == ([] if is_auxiliary else expected)


@given(st.lists(st.sampled_from(["NN", "NNS", "VBZ", "VBP", "DT"]), max_size=7))
def test_no_sentence_that_could_give_a_row_goes_unparsed(tags):
    pairs = {(a, b) for place, a in enumerate(tags) for b in tags[place + 1 :]}
    assert could_agree(tags) == bool(pairs & {("NN", "VBZ"), ("NNS", "VBP")})


@pytest.mark.parametrize("with_penn_tags", [True, False])
def test_the_grammars_trees_give_back_its_own_rows(with_penn_tags, tmp_path):
    sentences = generate(400, seed=3, attractors=[3, 2, 1, 1])
    lines = [line.split("\t") for line in to_conllu(sentences).splitlines()]
    text = "\n".join("\t".join(row if with_penn_tags or len(row) < 10 else [*row[:4], "_", *row[5:]]) for row in lines)
    rows, own = mined(tmp_path, text, max_words=200)[0], linzen_table(sentences).drop_duplicates("sentence")
    assert rows["sentence"].tolist() == own["sentence"].tolist()
    both = rows.merge(
        own.assign(attractors=[sentences[row].attractors for row in own.index]), on=["sentence", "verb_index"]
    )
    assert len(both) > 200 and (both["subj_index_x"] == both["subj_index_y"]).all()
    assert (both["n_diff_intervening_x"] == both["attractors"]).all()


def test_rare_words_become_tags_and_what_is_left_out_is_counted(tmp_path):
    keys = "The/DT/2/det keys/NNS/7/nsubj to/IN/5/case the/DT/5/det Cabinet/NN/2/nmod are/VBP/7/cop here/RB/0/root"
    others = "dogs/NNS/2/nsubj barks/VBZ/0/root", "is/VBZ/0/root dog/NN/1/nsubj", "=A1/NN/2/nsubj is/VBZ/0/root"
    rows, found = mined(tmp_path, conllu(keys, keys.lower(), *others), vocabulary_size=1)
    assert rows.iloc[0].tolist() == [
        *(
            "the NNS IN the NN VBP RB",
            "the keys to the cabinet are here",
            "DT NNS IN DT NN VBP RB",
            "keys",
            "are",
            "NNS",
        ),
        *(False, False, "VBP", 2, 6, 1, "NN", 1, 4, 1, "NNS NN", "NNS NN"),
    ]
    reasons = ["rows", "duplicate", "tags disagree", "subject after the verb", "starts like a formula"]
    assert found.attrs["counts"] == {"sentences": 5, **dict.fromkeys(reasons, 1)}
    assert json.loads((tmp_path / "out.tsv.json").read_text())["yield"][0]["attractors"] == "1"


def test_both_numbers_can_be_required(tmp_path):
    pairs = ["dog/NN barks/VBZ", "dogs/NNS bark/VBP", "cat/NN barks/VBZ", "dogs/NNS sleep/VBP"]
    text = conllu(*("{}/2/nsubj {}/0/root".format(*pair.split()) for pair in pairs))
    assert mined(tmp_path, text, min_attested=1)[0]["sentence"].tolist() == ["dog barks", "dogs bark"]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(PROSE),
        "\ufeff" + "\r\n\r\n".join(PROSE).replace(" the ", "  the\t", 1),
        "\n\n".join(textwrap.fill(each, 30) for each in PROSE),
        "".join(f'<doc id="1" url="u" title="t">\n{each}\n</doc>\n' for each in PROSE),
        "\n".join(PROSE).replace("table.", "table.[12]"),
        json.dumps({"id": "1", "text": "\n".join(PROSE)}),
    ],
)
def test_text_reads_alike_however_it_is_saved(text, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(text.encode()))
    assert read(tmp_path / "a.gz") == PROSE


@pytest.mark.parametrize("case", [str, str.lower])
def test_a_long_line_does_not_hide_the_wrapping_and_single_sentences_are_not_joined(case, tmp_path):
    text, title = case(" ".join(PROSE * 20)), "http://" + "x" * 300
    (tmp_path / "a.txt").write_text(f"{title}\n\n{textwrap.fill(text, 120)}")
    assert read(tmp_path / "a.txt") == [title, text]
    for ending in (".", ""):
        (tmp_path / "a.txt").write_text(f"the keys are here {ending}\n" * 50)
        assert len(read(tmp_path / "a.txt")) == 50


def test_a_folder_gives_its_text_and_names_the_rest(tmp_path, caplog):
    for name in ("licence_to_kill.txt", "wiki_00", "LICENSE.txt", "README", "notes.md", ".hidden"):
        (tmp_path / name).write_text("It is.")
    assert [file.name for file in input_files([str(tmp_path)])] == ["licence_to_kill.txt", "wiki_00"]
    assert "LICENSE.txt, README, notes.md" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", PROSE[0], "python -m spacy download en_core_web_sm"),
        ("a.conllu", conllu("it/PRP/2/nsubj rains/VBZ/0/root"), "none of the 1 sentences"),
        ("a.conllu", "1\tdogs\t_\t_\tNNS\t_\t_\t_\t_\t_\n", "lacks heads"),
        ("a.conllu", conllu("dogs/NNS/2/nsubj bark/VBP/1/dep"), "cycle"),
        ("a.ptb", "(S (NP dogs))", "not text or CoNLL-U"),
        ("a.txt", "1\tThe dog barks.\n", "a table"),
    ],
)
def test_bad_input_is_named_and_leaves_no_corpus(name, text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        mined(tmp_path, text, name, spacy_model="no_such_pipeline")
    assert not (tmp_path / "out.tsv").exists()


@needs_spacy
def test_prose_gives_model_labelled_rows_and_a_finished_corpus_stays(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("\n".join(PROSE))
    arguments = ["mine", str(tmp_path / "a.txt"), f"--out={tmp_path}/a.tsv.gz", f"--spacy-model={MODEL}"]
    assert main(arguments) == 0 and "model-labelled" in capsys.readouterr().out
    rows = pd.read_csv(tmp_path / "a.tsv.gz", sep="\t")
    assert {("keys", "are", 1), ("author", "has", 1)} <= {
        *zip(rows["subj"], rows["verb"], rows["n_diff_intervening"], strict=True)
    }
    assert rows["orig_sentence"].is_unique and not rows["orig_sentence"].str.startswith(("smith", "jones", "r.")).any()
    assert main(arguments) == 2 and "exists" in capsys.readouterr().err


@needs_spacy
@pytest.mark.real_data
def test_an_interrupted_command_goes_on_where_it_was(command, tmp_path):
    text = f"{os.environ['SVA_DATA_DIR']}/enwiki_2018/AA/wiki_00"
    run = command("mine", text, "--out", tmp_path / "cut.tsv", "--spacy-model", MODEL, "--jobs=1")
    (first, *_) = run.until(lambda: list(tmp_path.glob(".cut.tsv.parts/[!.]*.json")))
    run.send_signal(signal.SIGTERM)
    run.ends_with(143)
    harvest = json.loads(first.read_text())
    first.write_text(json.dumps(harvest | {"sentences": harvest["sentences"] + 10**6}))  # shows that it is not redone
    counts = [
        sva.mine(text, out=tmp_path / name, spacy_model=MODEL).attrs["counts"] for name in ("cut.tsv", "whole.tsv")
    ]
    assert counts[0]["sentences"] == counts[1]["sentences"] + 10**6 and counts[0]["rows"] > 1000
    assert (tmp_path / "cut.tsv").read_bytes() == (tmp_path / "whole.tsv").read_bytes()
    assert not list(tmp_path.glob(".*"))
