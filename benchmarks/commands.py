"""Each command and its Python function, on a tiny input and on one of the size of Linzen's corpus."""

import gzip
import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks.workload import Workload, print_row, with_range

_ROOT = Path(__file__).parents[1]
_SVA = [sys.executable, "cli.py"]

# The child reports the time of the call alone, after its imports, and its own peak memory.
_TIMED_CALL = """
import re, sys, time, datamodules, lightning_sva as sva
function = {function}
start = time.perf_counter()
function({arguments}){then}
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1] if sys.platform == "linux" else "nan"
print(time.perf_counter() - start, float(peak) * 1024)
"""


def run(workload: Workload) -> None:
    helps = [measure([*_SVA, "--help"])[0] for _ in range(10)]
    print(
        f"`sva --help`: {with_range(helps, '.2f')} s. `sva data list`: {measure([*_SVA, 'data', 'list'])[0]:.1f} s.\n"
    )
    print_row("work", "rows in the file", "command, s", "Python call, s", "the call's peak memory, GB", header=True)
    for usual in (2000, 1_600_000):
        _time_commands(workload, max(2000, round(usual * workload.scale)))


def measure(command: list[str], cache: Path | None = None) -> tuple[float, str]:
    """A command's wall time and output."""
    environment = os.environ | ({"SVA_CACHE_DIR": str(cache)} if cache else {})
    start = time.perf_counter()
    done = subprocess.run(command, cwd=_ROOT, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return time.perf_counter() - start, done.stdout


def _time_commands(workload: Workload, rows: int) -> None:
    folder = workload.scratch / f"commands-{rows}"
    corpus, cache = str(_resized(workload.corpus, rows, folder / "corpus.tsv.gz")), folder / "cache"
    run, study = str(folder / "run"), str(folder / "study")

    def row(name: str, command: list[str], function: str, arguments: str, then: str = "") -> None:
        wall = f"{measure([*_SVA, *command], cache)[0]:.1f}" if command else ""
        script = _TIMED_CALL.format(function=function, arguments=arguments, then=then)
        seconds, peak = map(float, measure([sys.executable, "-c", script], cache)[1].split()[-2:])
        print_row(name, f"{rows:,}", wall, f"{seconds:.1f}", f"{peak / 1e9:.1f}")

    for name in ("load, first time", "load, from the cache"):
        row(name, [], "datamodules.LinzenDataModule", f"path={corpus!r}", ".rows('train')")
    settings = {"data.path": corpus, "trainer.max_epochs": 1, "data.train_size": 100_000}
    flags = [f"--{key}={value}" for key, value in settings.items()]
    row("fit, one epoch", ["fit", *flags, f"--out={run}"], "sva.fit", f"{settings!r}, out={run + '-2'!r}")
    for name in ("validate", "test", "predict"):
        row(name, [name, f"--ckpt_path={run}"], f"sva.{name}", repr(run))
    pairs, size = str(folder / "pairs.csv"), max(1, rows // 4000)  # about 100 and 30,000 pairs
    export = ["data", "export", "marvin-linzen-frequent", f"--size={size}", f"--out={pairs}"]
    row("data export", export, "sva.export_data", f"'marvin-linzen-frequent', {pairs + '.csv'!r}, size={size}")
    row(
        "eval of those pairs",
        ["eval", run, pairs, f"--out={run}-a"],
        "sva.evaluate",
        f"{run!r}, {pairs!r}, out={run + '-b'!r}",
    )
    treebank, name = ("ewt", "all of EWT") if rows > 100_000 else ("gum", "GUM's six documents")
    probe = ["probe", run, treebank, "--tasks=pos,arc", f"--out={run}-c"]
    row(
        f"probe pos and arc on {name}",
        probe,
        "sva.probe",
        f"{run!r}, {treebank!r}, tasks='pos,arc', seed=1, out={run + '-d'!r}",
    )
    only = {"cell": "lstm", "objective": "classifier"}
    flags = [
        f"--data={corpus}",
        "--seeds=1",
        "--set=trainer.max_epochs=1",
        *(f"--only={a}={b}" for a, b in only.items()),
    ]
    arguments = (
        f"'agreement', out={study + '-2'!r}, data={corpus!r}, seeds=1, only={only}, set={{'trainer.max_epochs': 1}}"
    )
    row("study, two runs of one epoch", ["study", "agreement", f"--out={study}", *flags], "sva.run_study", arguments)
    row("report", ["report", study], "sva.rebuild_report", repr(study))


def _resized(corpus: Path, rows: int, target: Path) -> Path:
    """The corpus cut, or repeated, to a number of rows."""
    target.parent.mkdir()
    with gzip.open(corpus) as source, gzip.open(target, "wb", compresslevel=1) as copy:
        header, *lines = source
        copy.writelines([header, *islice(cycle(lines), rows)])
    return target
