"""`sva data split`: how far apart a split's parts are, and a new split that puts them further."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from datamodules.compositional.catalog import find_pairs, load_pairs
from datamodules.compositional.divergence import Counts, count, divergences
from datamodules.compositional.examples import Example, Pairs
from datamodules.compositional.splitter import divergent_split
from datamodules.compositional.trees import to_brackets
from datamodules.errors import InputError, require_at_least, require_share
from datamodules.files import require_new
from datamodules.sequences import Array
from datamodules.sources import portable
from lightning_sva.runs import folders
from lightning_sva.runs.export import CORPUS
lazy from datamodules.constructed import generate, linzen_table

KIND = "split"

_SHARES = 0.4, 0.05  # of the pool, as in Keysers et al.
_SENTENCES = 20_000


def measure_split(pairs: str | os.PathLike[str]) -> pd.DataFrame:
    """The atom and compound divergence between train and test, beside those of a random split of the same pairs.

    Args:
        pairs: a split's name, such as "scan/mcd1", "cfq/mcd1" or "cogs", or a folder with files for train and test.
    """
    if os.fspath(pairs) == CORPUS or "test" not in (parts := load_pairs(pairs).parts):
        raise InputError(f"{pairs} is not split yet; give --out to split it")
    return measure_parts(parts["train"], parts["test"])


def measure_parts(train: list[Example], test: list[Example]) -> pd.DataFrame:
    train, test = (Pairs({"all": part}).pool() for part in (train, test))
    return _measured(count(train + test), np.arange(len(train)), np.arange(len(test)) + len(train), 0)


def split_data(
    pairs: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    train_size: int | None = None,
    test_size: int | None = None,
    atom_divergence: float = 0.02,
    compound_divergence: float = 1.0,
    seed: int = 0,
) -> pd.DataFrame:
    """Writes train.tsv and test.tsv with the greatest compound divergence that it finds, and returns their measures.

    Args:
        pairs: "scan", "constructed" for the constructed agreement corpus, a file, or any split, which is pooled.
        out: the new folder.
        train_size: by default 40% of the pairs; `test_size` likewise 5%.
        atom_divergence: its limit.
        compound_divergence: the value to come nearest to.
    """
    require_at_least(1, train_size=train_size, test_size=test_size)
    require_at_least(0, seed=seed)
    require_share(atom_divergence=atom_divergence, compound_divergence=compound_divergence)
    require_new(folder := Path(out).expanduser())
    examples, table, hashes = _pool(os.fspath(pairs))
    first, second = (
        size or max(1, round(share * len(examples)))
        for size, share in zip((train_size, test_size), _SHARES, strict=True)
    )
    if first + second > len(examples):
        raise InputError(f"{pairs} has {len(examples):,} distinct sources, too few for {first:,} and {second:,}")
    counts = count(examples)
    parts = divergent_split(
        counts, (first, second), atom_limit=atom_divergence, compound_target=compound_divergence, seed=seed
    )
    config = {"pairs": portable(pairs), "train_size": first, "test_size": second, "seed": seed}
    config |= {"atom_divergence": atom_divergence, "compound_divergence": compound_divergence}
    with folders.claimed(folder):
        folders.begin(folder, KIND, config, data=hashes)
        for name, rows in zip(("train", "test"), parts, strict=True):
            folders.write_table(table.loc[rows], folder / f"{name}.tsv")
        folders.write_table(results := _measured(counts, *parts, seed), folder / "divergence.csv")
        folders.finish(folder)
    results.attrs["folder"] = str(folder)
    return results


def _pool(name: str) -> tuple[Sequence[Example], pd.DataFrame, dict[str, str]]:
    """One example for each source; the rows to write, by the number of their example; and the files' hashes."""
    if name == CORPUS:
        sentences = generate(_SENTENCES, seed=0)
        return [Example(" ".join(each.words), "", each.rules) for each in sentences], linzen_table(sentences), {}
    pool, firsts = load_pairs(name).pool(), dict[str, Example]()
    for each in pool:  # a source with several targets must not be on both sides
        firsts.setdefault(each.source, each)
    table = pd.DataFrame(
        [(each.source, each.target, each.tree and to_brackets(each.tree), each.case or None) for each in pool],
        columns=Example._fields,
    )
    return (
        list(firsts.values()),
        table.set_index(pd.factorize(table["source"])[0]).dropna(axis=1, how="all"),
        find_pairs(name).hashes,
    )


def _measured(counts: Counts, train: Array, test: Array, seed: int) -> pd.DataFrame:
    drawn = np.random.default_rng(seed).permutation(counts.atoms.shape[0])
    own, control = divergences(counts, train, test), divergences(counts, drawn[: len(train)], drawn[-len(test) :])
    unseen = counts.atoms[test] @ (counts.atoms[train].sum(0) == 0) > 0
    found = {
        "atom_divergence": own[0],
        "compound_divergence": own[1],
        "atom_divergence_random": control[0],
        "compound_divergence_random": control[1],
        "unseen_atom_share": float(unseen.mean()),
        "train_rows": len(train),
    }
    return pd.DataFrame({"metric": list(found), "value": list(found.values()), "n": len(test)})
