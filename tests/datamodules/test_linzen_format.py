import csv
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules import files
from datamodules.agreement.linzen_format import COLUMNS, read_linzen
from datamodules.errors import InputError
from datamodules.inflection import opposite_verb
from datamodules.tables.reading import read_columns


def content(corpus):
    columns = {name: values.tolist() for name, values in corpus.columns.items() if name != "line"}
    return corpus.words.texts(corpus.types).to_pylist(), corpus.tags.texts(corpus.tag_types).to_pylist(), columns


def test_columns_are_read_with_indices_from_one(table, corpus_file):
    corpus = read_linzen(corpus_file)
    assert content(corpus)[:2] == (table["sentence"].tolist(), table["pos_sentence"].tolist())
    for position, column in (("verb", "verb"), ("subject", "subj")):
        assert [corpus.types[index] for index in corpus.words.at(corpus[position])] == table[column].tolist()
    assert corpus["attractors"].tolist() == table["n_diff_intervening"].tolist()
    assert corpus["line"].tolist() == list(range(2, len(table) + 2))


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.to_csv(index=False),
        lambda table: table.to_csv(sep=";", index=False, quoting=csv.QUOTE_ALL),
        lambda table: "\ufeff" + table.to_csv(sep="\t", index=False, lineterminator="\r\n"),
        lambda table: table.to_csv(sep="\t", index=False, lineterminator="\r"),
        lambda table: table.rename(columns=lambda name: f" {name.title().replace('_', ' ')}").to_csv(sep="\t"),
        lambda table: "My corpus; first try\n\n" + table.to_csv(sep="\t", index=False).replace("\n", "\n\t\t\n\n"),
        lambda table: table[list(COLUMNS[::-1])].astype({"verb_index": float}).to_csv(sep="\t", index=False),
        lambda table: table.assign(sentence=table["sentence"].str.capitalize() + " ").to_csv(sep="\t"),
        lambda table: table.assign(**{name: table[name].str.lower() for name in ("verb_pos", "pos_sentence")}).to_csv(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(save, table, tmp_path):
    table[:60].to_csv(tmp_path / "clean.tsv.gz", sep="\t", index=False)
    (tmp_path / "saved.txt").write_bytes(save(table[:60]).encode())
    assert content(read_linzen(tmp_path / "saved.txt")) == content(read_linzen(tmp_path / "clean.tsv.gz"))


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("verb_index", 99, "verb_index 99 lies outside the sentence"),
        ("subj_index", 0, "subj_index 0 lies outside the sentence"),
        ("verb_index", -3, "verb_index is '-3'"),
        ("verb_index", 1, "indices count from 1"),
        ("n_intervening", "many", "n_intervening is 'many'"),
        ("n_diff_intervening", 30, "exceeds n_intervening"),
        ("verb_pos", "VBD", "not VBZ or VBP"),
        ("pos_sentence", "DT NN", "pos_sentence 2 tags"),
        ("sentence", "", "the sentence is empty"),
        ("sentence", "a " * 1001, "the limit is 1000"),
    ],
)
def test_a_bad_cell_is_named_with_file_and_line(column, value, cause, table, tmp_path):
    rows = table[:9].astype(object)
    rows.loc[5, column] = value
    (tmp_path / "bad.tsv").write_text("title\n" + rows.to_csv(sep="\t", index=False))
    with pytest.raises(InputError, match=rf"bad\.tsv, line 8: .*{cause}"):
        read_linzen(tmp_path / "bad.tsv")


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("a.tsv", lambda data: data.replace(b"verb_index", b"v"), "line 1: the header has no column verb_index"),
        ("a.tsv", lambda data: data.replace(b"distance", b"verb_index"), "line 1: .* verb_index twice"),
        ("a.tsv", lambda data: b"", "line 1: the file is empty"),
        ("a.tsv", lambda data: data.splitlines()[0], "no rows"),
        ("a.tsv", lambda data: data + b"the cat\tthe cat\n", "line 3002: the row has 2 cells"),
        ("a.tsv", lambda data: data + b'" oh\tno\n', "line 3002: .*quotes"),
        ("a.tsv", lambda data: data + b"caf\xe9\n", "line 3002: this is not UTF-8"),
        ("a.tsv.gz", lambda data: gzip.compress(data)[:40_000], r"line \d{3,4}: the gzip file is truncated"),
        ("a.tsv.gz", lambda data: gzip.compress(data)[:-4], r"the gzip file is truncated"),
        ("a.tsv.gz", lambda data: data, "line 1: the gzip file is damaged"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(name, spoil, message, corpus_file, tmp_path):
    (tmp_path / name).write_bytes(spoil(corpus_file.read_bytes()))
    with pytest.raises(InputError, match=f"{name}, .*{message}"):
        read_linzen(tmp_path / name)


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_CHARACTERS", 100)
    (tmp_path / "long.txt").write_text("short\n" + "x" * 500)
    with pytest.raises(InputError, match="line 2: the line exceeds"):
        list(files.read_lines(tmp_path / "long.txt"))


CELLS = st.text('ab ,;\t"\n|\xe9', max_size=6).map(lambda text: f"x{text}")


@given(rows=st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=6), separator=st.sampled_from("\t,;|"))
def test_any_table_survives_writing_and_reading(rows, separator, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "table.txt"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("One", "other, unused", "TWO"), *rows])
    assert [cells for _, cells in read_columns(path, ["two", "one"])] == [(c, a) for a, _, c in rows]


@pytest.mark.parametrize(
    ("singular", "plural"),
    [
        ("is", "are"),
        ("has", "have"),
        ("does", "do"),
        ("tries", "try"),
        ("dies", "die"),
        ("VBZ", "VBP"),
        ("lays", "lay"),
    ],
)
def test_verb_forms_are_each_others_opposites(singular, plural):
    assert (opposite_verb(singular, False), opposite_verb(plural, True)) == (plural, singular)


@pytest.mark.parametrize(("form", "plural"), [("'s", False), ("am", True), ("is", True), ("run", False), ("NN", False)])
def test_other_words_have_no_opposite(form, plural):
    assert opposite_verb(form, plural) is None
