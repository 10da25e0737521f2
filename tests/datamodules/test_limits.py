"""Small files that stand for enormous ones are refused before they fill the memory."""

import gzip
import pickle
import zipfile

import openpyxl
import pytest
import yaml

from datamodules import archives
from datamodules.errors import InputError
from datamodules.files import read_lines
from datamodules.suites.catalog import load_suite
from datamodules.tables import workbooks
from datamodules.text.reading import english_tokenizer
from datamodules.treebanks.catalog import load_treebank
from datamodules.yaml_files import read_yaml

WORDS = ", ".join(f"w{number}/w{number}s" for number in range(700))
FEATURES = "|".join(f"k{number}=v" for number in range(1001))


def test_gzip_unpacks_only_so_far(tmp_path):
    piece = gzip.compress((b" " * 9999 + b"\n") * 100)
    (tmp_path / "a.gz").write_bytes(piece * 20)
    assert sum(1 for _ in read_lines(tmp_path / "a.gz")) == 2000
    (tmp_path / "a.gz").write_bytes(piece * 1000)
    with pytest.raises(InputError, match="200 times its size"):
        sum(1 for _ in read_lines(tmp_path / "a.gz"))


def test_a_zip_file_is_judged_before_it_is_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("a", "")
        archive.filelist[0].file_size = archives.MAX_ZIP_BYTES + 1
    with pytest.raises(InputError, match="more than 1 GB"):
        load_suite(tmp_path / "a.xlsx")


@pytest.mark.parametrize(("limit", "cell"), [("MAX_ROWS", "A2000"), ("MAX_CELLS", "XFD2"), ("MAX_CHARACTERS", "A2")])
def test_a_workbook_is_read_only_so_far(tmp_path, monkeypatch, limit, cell):
    book = openpyxl.Workbook()
    book.active.append(["good", "bad"])
    book.active[cell] = "x" * 2000
    book.save(tmp_path / "a.xlsx")
    monkeypatch.setattr(workbooks, limit, 1000)
    with pytest.raises(InputError, match=r"may have .*1,000 "):
        load_suite(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pickle", pickle.dumps({"a": [("a" * 10**5, "b")] * 10**4}), "500,000,000 characters"),
        ("a.yaml", f"words:\n n: {WORDS}\ntemplates:\n t: {'x' * 9000} {{n1:s}} {{n2:s*}}", "500,000,000 characters"),
        ("a.csv", "good,bad" + "," * 100_000, "the header exceeds"),
        ("a.conllu", f"1\ta\t_\t_\t_\t{FEATURES}\t0\troot\t_\t_", "1,000 keys in FEATS"),
    ],
    ids=["pickle", "templates", "header", "features"],
)
def test_what_would_multiply_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=cause):
        (load_treebank if name == "a.conllu" else load_suite)(tmp_path / name)


@pytest.mark.parametrize("last", ["*a", "*b"])
def test_aliases_neither_loop_nor_multiply(tmp_path, last):
    (tmp_path / "a.yaml").write_text(f"a: &a {'x' * 10_000}\nb: &b [{'*a, ' * (300 if last == '*a' else 1)}{last}, *a]")
    with pytest.raises(InputError, match="aliases written out"):
        read_yaml(tmp_path / "a.yaml", "recipe", yaml.SafeLoader)


def test_a_long_run_of_marks_stays_one_word():
    assert english_tokenizer()(f"It is. {'!?' * 20_000}") == ["It", "is", ".", "!?" * 20_000]
