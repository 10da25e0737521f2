"""Reads the command line and hands over to one function. Nothing heavy is imported before a command needs it."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from datamodules.errors import InputError
from lightning_sva.cli import commands
from lightning_sva.runs.processes.signals import RunsFailed, Stopped

_LIGHTNING_COMMANDS = {
    "fit": "train one model",
    "validate": "score a trained model on validation data",
    "test": "score a trained model on test data",
    "predict": "write a trained model's output for each test item, or each line of a text",
}
_SUITES = (
    "marvin-linzen, blimp, syntaxgym, clams-en, clams-fr, clams-de, gulordava-en, gulordava-it, linzen-subset, "
    "lakretz, marvin-linzen-frequent, nonce, wei"
)
_TASKS = (
    "pos, parent, grandparent, great-grandparent, arc, arc-matched, arc-label, distance, depth, "
    "a feature such as Number, or a column's name"
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 2 for a mistake in the input, 1 for failed runs, 128 + N after the signal N."""
    parser = _parser()
    options, flags = parser.parse_known_args(arguments)
    if options.command == "inspect" and not any(flag.startswith("-") and " " not in flag for flag in flags):
        options.sentences, flags = options.sentences + flags, []  # argparse leaves those that follow an option
    if flags and options.command not in _LIGHTNING_COMMANDS:
        parser.error(f"unrecognized arguments: {' '.join(flags)}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the tables have a few signs beyond ASCII
    logging.basicConfig(format="%(message)s")
    for package in ("lightning_sva", "probes", "datamodules"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        with _safe_path():
            return int(options.handler(options, flags))
    except InputError as error:
        print(f"sva: error: {error}", file=sys.stderr)
        return 2
    except RunsFailed as error:
        print(f"sva: {error}", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, Stopped) as stop:
        print("sva: interrupted; give the same command with the same --out to go on", file=sys.stderr)
        return stop.code if isinstance(stop, Stopped) and isinstance(stop.code, int) else 130


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keeps the working folder off the import path of workers and compilers, which start as `python -m` or `-c`."""
    if "PYTHONSAFEPATH" in os.environ or os.getcwd() in map(os.path.abspath, sys.path):  # it is on ours too
        yield
        return
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        del os.environ["PYTHONSAFEPATH"]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("sva", description="Did the network learn the rule of language, or a shortcut?")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, text in _LIGHTNING_COMMANDS.items():
        lightning = subparsers.add_parser(
            name, help=text, add_help=False, allow_abbrev=False
        )  # LightningCLI gives the help
        lightning.add_argument("--ckpt_path")
        lightning.add_argument("--out")
        lightning.add_argument("--trust", action="append", default=[])
        if name != "predict":
            _add_wandb(lightning, "")
        lightning.set_defaults(handler=commands.lightning)
    _add_eval(subparsers.add_parser("eval", help="score any model on minimal pairs and other suites"))
    _add_probe(subparsers.add_parser("probe", help="measure what each layer of a frozen model knows about syntax"))
    _add_inspect(subparsers.add_parser("inspect", help="surprisal, gates, number units and interventions"))
    _add_study(subparsers.add_parser("study", help="run or resume a study: a grid of runs and its report"))
    _add_mine(subparsers.add_parser("mine", help="make an agreement corpus from English text or CoNLL-U"))
    _add_data(subparsers.add_parser("data", help="list, download, export, split or manipulate data sets"))
    report = subparsers.add_parser("report", help="rebuild a folder's report, or merge evaluations into one")
    report.add_argument("folders", nargs="+", metavar="DIR")
    report.add_argument("--out", metavar="DIR", help="the new folder in which results of sva eval are merged")
    _add_wandb(report, "also create or update a W&B Report, and print its URL")
    report.add_argument("--share", action="store_true", help="make a link that shows anybody the whole wandb project")
    report.set_defaults(handler=commands.report)
    return parser


def _add_eval(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_model(parser)
    add("suites", nargs="+", metavar="SUITE", help=f"a file, a folder, or one of {_SUITES}")
    add("--against", metavar="MODEL", action="append", default=[], help="a further model to compare; may be repeated")
    add("--method", help="sentence, no-start, target, masked, pll or pll-word (default: by the model and the suite)")
    add("--verbs", metavar="newman|FILE", help="also score each context over a whole list of verbs")
    add("--narrow", action="store_true", help="fill templates only with words that the models know")
    add("--batch-tokens", type=int, metavar="N", help="the most tokens in one pass; bounds memory")
    parser.set_defaults(handler=commands.evaluate)


def _add_probe(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    add = partial(parser.add_argument, default=argparse.SUPPRESS)  # the defaults are the Python function's
    parser.add_argument("treebank", metavar="TREEBANK", help="ewt, gum, ud_german_pud, constructed, a file or a folder")
    add("--tasks", metavar="A,B", help=f"of {_TASKS} (default: pos, the ancestors, arc, and your own columns)")
    add("--layers", metavar="N,N", help="0 is the embeddings (default: all)")
    add("--probe", metavar="mlp|linear", help="the classifier (default: mlp)")
    add("--width", type=int, metavar="N", help="the hidden units of mlp (default: 300)")
    add("--rank", type=int, metavar="N", help="the rank of the probes for distance and depth (default: 128)")
    add("--controls", metavar="A,B", help="untrained, selectivity, or none; baselines always run (default: both)")
    add("--mdl", action="store_true", help="also measure the online code length")
    add("--pooling", metavar="mean|first|last", help="from a word's pieces to its vector (default: mean)")
    add("--fit-on", metavar="train|dev", help="the treebank's files that the probes learn from (default: train)")
    add("--train-size", type=int, metavar="N", help="cap on the sentences that they learn from")
    add("--test-share", type=float, metavar="X", help="the share that tests, without test files (default: 0.1)")
    add("--seed", type=int, metavar="N", help="of the probes and their controls")
    add("--split-seed", type=int, metavar="N", help="of the split and the false heads")
    add("--spacy-model", metavar="NAME|DIR", help="labels raw text (default: en_core_web_sm)")
    parser.set_defaults(handler=commands.probe)


def _add_inspect(parser: argparse.ArgumentParser) -> None:
    _add_model(parser, several_devices=False)
    parser.add_argument("sentences", nargs="*", metavar="SENTENCE", help="for surprisal, gates and an ON-LSTM's trees")
    add = partial(parser.add_argument, default=argparse.SUPPRESS)  # the defaults are the Python function's
    add("--text", metavar="FILE", help="further sentences, one to a line")
    add("--suite", metavar="SUITE", help="pairs for number units and interventions (default: lakretz)")
    add("--treebank", metavar="TREEBANK", help="bracketed trees to compare an ON-LSTM's with, such as ewt")
    analyses = "surprisal, gates, ablation, probes, steering, swap, erasure, trees"
    add("--analyses", metavar="A,B", help=f"of {analyses} (default: those that suit the model and the input)")
    add("--layers", metavar="N,N", help="from 1; 2b is a backward layer, 0 a Transformer's input (default: all)")
    add("--units", metavar="LAYER:UNIT,...", help="the units to plot, from 0 (default: the number units)")
    add("--distance", type=int, metavar="N", help="words from subject to verb in the pairs that are probed and changed")
    add("--size", type=int, metavar="N", help="cap on pairs (default: 20000, or 400 for a Hugging Face model)")
    add("--strength", type=float, metavar="X", help="of steering, in gaps between the two numbers (default: 1)")
    add("--seed", type=int, metavar="N", help="of samples, folds and controls")
    add("--batch-tokens", type=int, metavar="N", help="the most tokens in one pass; bounds memory")
    parser.set_defaults(handler=commands.inspect)


def _add_model(parser: argparse.ArgumentParser, several_devices: bool = True) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a run folder, a checkpoint, a Hugging Face name or folder, or a state dict")
    add("--out", metavar="DIR", help="the output folder (default: a new one under runs)")
    add("--vocabulary", metavar="FILE", help="a state dict's word list (default: vocab.txt beside it)")
    several = "; or several: cuda:0,cuda:2, a count, or all" * several_devices
    add("--device", "--devices", default="auto", help=f"cpu, cuda:1, ...{several} (default: a GPU if there is one)")
    add("--trust", metavar="CLASS", action="append", default=[], help="a module.Class that a checkpoint may import")
    add("--trust-remote-code", action="store_true", help="run code that comes with a Hugging Face model")


def _add_study(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("recipe", nargs="?", metavar="NAME|FILE", help="a shipped study, or a recipe file")
    choice.add_argument("--list", action="store_true", help="list the shipped studies")
    parser.add_argument("--out", metavar="DIR", help="the study's folder (default: runs/NAME)")
    parser.add_argument("--data", metavar="PATH", help="the corpus, in place of the recipe's own")
    parser.add_argument("--seeds", type=int, metavar="N", help="seeds for every grid point")
    for flag, shape, text in (
        ("--only", "AXIS=A,B", "narrow the grid"),
        ("--set", "KEY=VALUE", "override the config"),
        ("--submit", "KEY=VALUE", "a parameter of each submitted job, such as partition or gpus_per_node"),
    ):
        parser.add_argument(
            flag, metavar=shape, help=f"{text}; may be repeated", action="append", default=[], type=_pair
        )
    parser.add_argument("--jobs", type=int, metavar="N", help="runs at once (default: one per core, or four per GPU)")
    executors = ["processes", "slurm", "submitit-local"]
    parser.add_argument("--executor", choices=executors, default=executors[0], help="where the runs go")
    _add_wandb(parser, "mirror the runs, tables and figures to Weights & Biases")
    parser.add_argument("--dry-run", action="store_true", help="check the configs and list the runs; train nothing")
    parser.add_argument(
        "--trust", metavar="CLASS", action="append", default=[], help="a module.Class for --dry-run to import"
    )
    parser.set_defaults(handler=commands.study)


def _add_mine(parser: argparse.ArgumentParser) -> None:
    add = partial(parser.add_argument, default=argparse.SUPPRESS)  # the defaults are the Python function's
    parser.add_argument("texts", nargs="+", metavar="TEXT", help="plain text, WikiExtractor's, CoNLL-U; gzip; a folder")
    add("--out", metavar="FILE", required=True, help="a new .tsv or .tsv.gz file")
    add("--spacy-model", metavar="NAME|DIR", help="labels raw text (default: en_core_web_sm)")
    add("--vocabulary-size", type=int, metavar="N", help="rarer words become their tags; 0 keeps all (default: 10000)")
    add("--max-words", type=int, metavar="N", help="longer sentences are left out (default: 50)")
    add(
        "--no-auxiliaries",
        dest="auxiliaries",
        action="store_false",
        help="only main verbs and copulas, as Linzen et al.",
    )
    add("--min-attested", type=int, metavar="N", help="noun and verb must occur so often in both numbers (default: 0)")
    add("--seed", type=int, metavar="N", help="picks among a sentence's dependencies")
    add("--jobs", type=int, metavar="N", help="processes (default: one per core)")
    parser.set_defaults(handler=commands.mine)


def _add_wandb(parser: argparse.ArgumentParser, text: str) -> None:
    add = parser.add_argument
    add("--wandb", action="store_true", help=text)
    add("--wandb-project", metavar="[TEAM/]PROJECT", help="the same, in this project (default: lightning-sva)")
    add("--wandb-offline", action="store_true", help="the same, but only record, for wandb sync")
    add("--wandb-checkpoints", action="store_true", help="the same, with each best checkpoint as an artifact")


def _add_data(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("list", help="the data sets, and where each is on this machine")
    actions.add_parser("get", help="download data sets").add_argument("names", nargs="+", metavar="NAME")
    parser.set_defaults(handler=commands.data)
    export = actions.add_parser("export", help="write a generated set, or any suite of pairs, to a file")
    export.add_argument("name", metavar="NAME|FILE", help="constructed, a suite's name, or a file of templates")
    export.add_argument("--out", metavar="FILE", required=True, help=".csv, .tsv or .jsonl; .conllu or .ptb for trees")
    export.add_argument("--size", type=int, metavar="N", help="choices of words per template; or sentences")
    export.add_argument("--seed", type=int, metavar="N")
    export.add_argument("--narrow-to", metavar="MODEL", help="use only words that this model knows")
    export.set_defaults(handler=commands.export)
    _add_split(actions.add_parser("split", help="measure a split's compound divergence, or build one with the most"))
    change = actions.add_parser("intervene", help="copy a corpus with some words' counts set, or pairs withheld")
    change.add_argument("corpus", metavar="FILE", help="a table in Linzen's columns, or one sentence to a line")
    change.add_argument("--out", metavar="FILE", required=True)
    repeated = partial(change.add_argument, action="append", default=[])
    repeated("--count", type=_numbers, metavar="WORD=N,...", help="exact counts; may be repeated, like the next two")
    repeated("--ratio", type=_numbers, metavar="WORD=N,WORD=N", help="proportions, at the highest counts that fit")
    repeated("--withhold", type=_words, metavar="WORD,WORD", help="no sentence keeps both")
    change.add_argument("--seed", type=int, default=0, metavar="N")
    change.set_defaults(handler=commands.intervene)


def _add_split(parser: argparse.ArgumentParser) -> None:
    add = partial(parser.add_argument, default=argparse.SUPPRESS)  # the defaults are the Python function's
    names = "scan, scan/mcd1, scan/add-jump, ..., cfq/mcd1, cogs, constructed, a file of pairs, or a split's folder"
    parser.add_argument("pairs", metavar="NAME|PATH", help=names)
    add("--out", metavar="DIR", help="a new folder for train.tsv and test.tsv; without it, the split is measured")
    add("--train-size", type=int, metavar="N", help="(default: 40%% of the pairs)")
    add("--test-size", type=int, metavar="N", help="(default: 5%%)")
    add("--atom-divergence", type=float, metavar="X", help="its limit (default: 0.02)")
    add("--compound-divergence", type=float, metavar="X", help="the value to come nearest to (default: 1)")
    add("--seed", type=int, metavar="N")
    parser.set_defaults(handler=commands.split)


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _numbers(text: str) -> dict[str, int]:
    pairs = [_pair(part) for part in text.split(",")]
    if not all(number.strip().isdecimal() for _, number in pairs) or len(dict(pairs)) < len(pairs):
        raise argparse.ArgumentTypeError(f"{text!r} is not like walks=10,walk=1")
    return {word: int(number) for word, number in pairs}


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no =")
    return key.strip(), value
