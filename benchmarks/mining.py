"""`sva mine` against a plain `nlp.pipe` script, its memory, and its rows against those from gold trees."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
lazy import spacy

from benchmarks.workload import Workload, print_row, timed, with_range
from datamodules.files import read_lines
from datamodules.mining.dependencies import Harvest, Rules
from datamodules.mining.parsing import as_parsed
from datamodules.mining.reading import gold_trees, input_files, paragraphs
from datamodules.mining.table import Table, save_harvest
from datamodules.sources import locate
from lightning_sva.runs.mining import mine


def run(workload: Workload) -> None:
    if workload.text is None:
        print("Mining needs --text.")
        return
    files = list(input_files([str(workload.text)]))
    plain_seconds, plain = timed(_plain, files, workload)
    timings = [_command(files, workload, f"mined-{repeat}") for repeat in range(workload.repeats)]
    tenth = _command(files[: max(1, len(files) // 10)], workload, "tenth")
    ours, keys = _read(workload.scratch / "mined-0.tsv"), ["orig_sentence", "subj_index", "verb_index"]
    print_row("plain script, s", "`sva mine`, s", "ratio", "its rows", "ours", "found by both", header=True)
    seconds, shared = [each[0] for each in timings], len(ours.merge(plain, on=keys))
    ratios = with_range([plain_seconds / each for each in seconds], ".1f")
    counts = f"{len(plain):,}", f"{len(ours):,}", f"{shared / len(plain):.1%}"
    print_row(f"{plain_seconds:.0f}", with_range(seconds, ".0f"), ratios, *counts)
    peak = max(each[1] for each in timings)
    print(f"\nPeak memory of all processes: {peak / 1e9:.2f} GB; for a tenth of the files, {tenth[1] / 1e9:.2f} GB.\n")
    _against_gold(workload)


def _plain(files: list[Path], workload: Workload) -> pd.DataFrame:
    """The whole pipeline on each paragraph, on all cores; then the same rules."""
    texts = (
        paragraph for file, layout in input_files([*map(str, files)]).items() for paragraph in paragraphs(file, layout)
    )
    documents = spacy.load(workload.spacy_model).pipe(texts, n_process=os.cpu_count() or 1, batch_size=64)
    harvest = Harvest.of((as_parsed(sentence) for document in documents for sentence in document.sents), Rules())
    save_harvest(harvest, saved := workload.scratch / "plain.json")
    return pd.DataFrame(Table([saved], 10_000, 0, 0).rows())


def _command(files: list[Path], workload: Workload, name: str) -> tuple[float, int]:
    """The seconds, and the peak of the processes' summed memory."""
    flags = [f"--out={workload.scratch / name}.tsv", f"--spacy-model={workload.spacy_model}"]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "lightning_sva", "mine", *files, *flags], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.1)
    if process.returncode:
        raise RuntimeError("sva mine failed")
    return time.perf_counter() - start, peak


def _against_gold(workload: Workload) -> None:
    """A row is known by its text from subject to verb, which no other tokenisation or sentence boundary changes."""
    files, scratch = list(input_files([str(locate("ud_english_ewt"))])), workload.scratch
    raw = (
        line.removeprefix("# text = ") for file in files for line in read_lines(file) if line.startswith("# text = ")
    )
    (scratch / "ewt.txt").write_text("\n".join(raw), encoding="utf-8")
    mine(scratch / "ewt.txt", out=scratch / "parsed.tsv", spacy_model=workload.spacy_model)
    mine(*files, out=scratch / "gold.tsv")
    trees = (tree for file in files for tree in gold_trees(file))
    true = {"".join(tree.words[a : b + 1]).lower() for tree in trees for a, b in Rules().dependencies(tree)}
    print_row(
        "attractors", "distinct gold rows", "spaCy's rows", "precision", "recall", "a gold dependency", header=True
    )
    tables = [_read(scratch / name) for name in ("gold.tsv", "parsed.tsv")]
    for name, least in (("any", 0), ("1 or more", 1)):
        gold, found = (_stretches(table[table["n_diff_intervening"] >= least]) for table in tables)
        shares = len(found & gold) / len(found), len(found & gold) / len(gold), len(found & true) / len(found)
        print_row(name, f"{len(gold):,}", f"{len(found):,}", *(f"{each:.1%}" for each in shares))


def _stretches(rows: pd.DataFrame) -> set[str]:
    return {"".join(row.orig_sentence.split()[row.subj_index - 1 : row.verb_index]) for row in rows.itertuples()}


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", keep_default_na=False)
