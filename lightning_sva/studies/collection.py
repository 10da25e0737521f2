"""Gathers the tables of a study's runs into the study's own."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from datamodules.files import replacing
from lightning_sva.runs.folders import read_table, write_table
from lightning_sva.scoring.intervals import over_seeds
from lightning_sva.studies.layout import TEST, run_folder
from lightning_sva.studies.recipes import Run


def collect(study: Path, runs: Sequence[Run]) -> pd.DataFrame:
    """Writes results.csv, summary.csv, curves.csv and items.parquet, and returns the results."""
    results = _stack(study, runs, f"{TEST}/results.csv")
    write_table(results, study / "results.csv")
    write_table(over_seeds(results), study / "summary.csv")
    if validated := [run for run in runs if (run_folder(study, run) / "curves.csv").exists()]:
        write_table(_stack(study, validated, "curves.csv"), study / "curves.csv")
    _stack_items(study, runs)
    return results


def _conditions(run: Run) -> dict[str, str | int]:
    return {"seed": run.seed, **run.point}


def _stack(study: Path, runs: Sequence[Run], name: str) -> pd.DataFrame:
    tables = [read_table(run_folder(study, run) / name) for run in runs]
    labelled = [
        pd.DataFrame(_conditions(run), table.index).join(table) for run, table in zip(runs, tables, strict=True)
    ]
    return pd.concat(labelled, ignore_index=True)


def _stack_items(study: Path, runs: Sequence[Run]) -> None:
    """One run at a time, since a full-size study has tens of millions of rows."""
    files = [run_folder(study, run) / TEST / "items.parquet" for run in runs]
    labels = pa.schema([(name, pa.scalar(value).type) for name, value in _conditions(runs[0]).items()])
    schema = pa.unify_schemas([labels, *map(pq.read_schema, files)], promote_options="permissive").remove_metadata()
    with replacing(study / "items.parquet") as draft, pq.ParquetWriter(draft, schema) as writer:
        for run, file in zip(runs, files, strict=True):
            items = pq.ParquetFile(file).read()
            columns = {name: pa.repeat(value, len(items)) for name, value in _conditions(run).items()}
            columns |= dict(zip(items.column_names, items.columns, strict=True))
            filled = [columns.get(each.name, pa.nulls(len(items), each.type)) for each in schema]
            writer.write_table(pa.table(filled, schema=schema))
