"""`sva data export` and `intervene`: a generated set, a suite of pairs, or a changed corpus, as a file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from datamodules.errors import InputError, require_at_least
from datamodules.files import cannot_write, require_new, write_text
from datamodules.frequency import nonce
from datamodules.suites.catalog import Knows, load_suite
from datamodules.suites.suite import RegionSuite
from datamodules.suites.template_files import SHIPPED, read_templates
from lightning_sva.runs.folders import write_table
lazy from datamodules.agreement.linzen_format import corpus_file
lazy from datamodules.constructed import generate, linzen_table, to_brackets, to_conllu
lazy from datamodules.frequency.interventions import Interventions
lazy from datamodules.frequency.rewriting import rewrite
lazy from lightning_sva.runs.models import load_scorer

CORPUS = "constructed"


def export_data(
    name: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    size: int | None = None,
    seed: int | None = None,
    narrow_to: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Writes a set to a new file, in the format that its name ends in, and returns its table.

    Args:
        name: a suite of pairs (to .csv, .tsv or .jsonl), or "constructed" for the constructed corpus (to .tsv in
            Linzen's columns, .conllu, or .ptb for bracketed trees).
        size: for templates, the most choices of words for each; for the corpus, its sentences (40,000).
        seed: decides which those are.
        narrow_to: a model. Templates are filled only with words that it knows.
    """
    path, text = Path(out).expanduser(), os.fspath(name)
    require_at_least(1, size=size)
    formats = (".tsv", ".conllu", ".ptb") if text == CORPUS else (".csv", ".tsv", ".jsonl")
    if path.suffix not in formats:
        raise InputError(f"{path}: {text} is written as {', '.join(formats)}")
    require_new(path)
    try:
        return _corpus(path, size, seed, narrow_to) if text == CORPUS else _pairs(text, path, size, seed, narrow_to)
    except OSError as error:
        raise cannot_write(path, error) from None


def intervene(
    corpus: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    counts: Mapping[str, int] | None = None,
    ratios: Sequence[Mapping[str, int]] = (),
    withhold: Sequence[Sequence[str]] = (),
    seed: int = 0,
) -> pd.DataFrame:
    """Writes those of a corpus's sentences that give the wanted counts. Returns the counts that they really have, which
    also go to OUT.counts.csv.

    Args:
        corpus: a table in Linzen's columns, or else text with one sentence to a line.
        out: the new file; a table is written with tabs.
        counts: how often each of these words is to occur.
        ratios: each gives some words' proportions, as in {"walks": 10, "walk": 1}.
        withhold: pairs of words that no sentence may have both of.
        seed: decides which sentences stay.
    """
    path, plan = Path(out).expanduser(), Interventions(counts or {}, ratios, withhold)
    require_at_least(0, seed=seed)
    if not plan.forms and not withhold:
        raise InputError("give a count, a ratio, or a pair to withhold")
    require_new(path)
    achieved = rewrite(corpus_file(os.fspath(corpus)), path, plan, seed)
    write_table(achieved, path.with_name(f"{path.name}.counts.csv"))
    return achieved


def _corpus(path: Path, size: int | None, seed: int | None, narrow_to: object) -> pd.DataFrame:
    if narrow_to is not None:
        raise InputError("only templates can be narrowed to a model")
    sentences = generate(size or 40_000, seed=seed or 0)
    table = linzen_table(sentences)
    if path.suffix == ".tsv":
        write_text(path, table.to_csv(sep="\t", index=False, lineterminator="\n"))
    elif path.suffix == ".conllu":
        write_text(path, to_conllu(sentences))
    else:
        write_text(path, to_brackets(sentences))
    return table


def _pairs(name: str, path: Path, size: int | None, seed: int | None, narrow_to: object) -> pd.DataFrame:
    if name.lower() in SHIPPED or name.lower().endswith((".yaml", ".yml")):
        templates = read_templates(SHIPPED.get(name.lower()) or Path(name).expanduser())
        templates = replace(templates, size=size or templates.size, seed=templates.seed if seed is None else seed)
        suite = (templates.narrowed(knows) if (knows := _vocabulary_of(narrow_to)) else templates).generate()
    elif name.lower() == nonce.NAME:
        suite = nonce.nonce_suite(_vocabulary_of(narrow_to), size or nonce.SAMPLE_SIZE, seed or 0)
    elif (size, seed, narrow_to) != (None, None, None):
        raise InputError(f"{name} is not made from templates, so it has no size, seed or narrowing")
    elif isinstance(suite := load_suite(name), RegionSuite):
        raise InputError(f"{name} has regions, not pairs, and cannot be exported")
    own = [column for column in suite.items if column not in ("line", "file") and not column.startswith("correct_")]
    table = suite.items[own]
    if path.suffix == ".jsonl":
        write_text(path, table.to_json(orient="records", lines=True, force_ascii=False))
    else:
        write_table(table, path)
    return table


def _vocabulary_of(model: object) -> Knows | None:
    if model is None:
        return None
    return load_scorer(model, device="cpu").knows
