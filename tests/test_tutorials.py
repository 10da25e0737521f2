"""Runs the tutorials' own files, commands and cells, with smaller sizes."""

import re
import shlex
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import lightning_sva as sva
from lightning_sva.cli.main import main

PAGES = Path(__file__).parents[1] / "docs" / "tutorials"
STUDY = {"data.train_size": 200, "data.test_size": 200, "trainer.max_epochs": 1, "model.network.compiled": False}
SMALL = {
    "fit": ["--trainer.max_epochs=1"],
    "data": ["--size=1500"],
    "study": ["--seeds=1", *(f"--set={key}={value}" for key, value in STUDY.items())],
    "probe": ["--train-size=50", "--width=8"],
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (PAGES / f"{page}.md").read_text(), re.DOTALL)


def run_commands(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *words = shlex.split(line)
        assert program == "sva" and main([*words, *SMALL.get(words[0], [])]) == 0, line


@pytest.fixture(autouse=True)
def _users_folder(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my-text.txt").write_text("\n".join(table["orig_sentence"][:500]))
    Path("pairs.csv").write_text(*blocks("own-pairs", "csv"))
    Path("my_cells.py").write_text(*blocks("own-cell", "python"))
    Path("gated.yaml").write_text(*blocks("own-cell", "yaml"))


@pytest.mark.pretrained
def test_own_pairs():
    run_commands("own-pairs")
    items = pd.read_csv("runs/pairs/items.csv")
    assert items.groupby("model")["correct"].count().tolist() == [4, 4]
    assert "gpt2" in Path("runs/pairs/tables/scores.tex").read_text()
    assert "across a phrase" in Path("runs/pairs/report.html").read_text()


def test_own_cell():
    run_commands("own-cell")
    assert {*pd.read_csv("runs/gated/results.csv")["cell"]} == {"lstm", "gated"}
    assert {*pd.read_csv("runs/gated-probes/results.csv")["task"]} == {"pos", "arc"}


@pytest.mark.pretrained
def test_the_notebook(corpus_file, monkeypatch):
    Path("corpus.tsv").symlink_to(corpus_file)
    monkeypatch.setattr(sva, "run_study", partial(sva.run_study, set=STUDY, jobs=1))
    monkeypatch.setattr(sva, "probe", partial(sva.probe, train_size=50, width=8))
    names = {}
    exec("".join(blocks("notebook", "python")), names)
    assert names["items"]["correct"].notna().all() and {*names["results"]["model"]} == {"LSTM", "GPT-2"}
    assert {*names["study"]["cell"]} == {"lstm", "gated"} and {*names["probes"]["layer"]} == {0, 1}


def test_the_reference_has_every_public_name():
    named = re.findall(r"`(\w+)[(`]", (PAGES.parent / "python.md").read_text())
    assert {*sva.__all__} <= {*named}


def test_every_link_in_the_docs_leads_to_a_file_and_a_heading():
    broken = []
    for page in [PAGES.parents[1] / "README.md", *PAGES.parent.rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.exists() else []
            if not target.exists() or (anchor and anchor not in [*map(as_anchor, headings)]):
                broken.append((page.name, path, anchor))
    assert broken == []


def as_anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
