"""What is asked of the vectors: each task's items and their right answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from datamodules.errors import InputError
from datamodules.sequences import Array
from datamodules.splits import Split
from datamodules.tables.header import column_name
from datamodules.treebanks.annotated import ANCESTORS
from datamodules.treebanks.treebank import Treebank

MAX_CLASSES = 5000

_PUNCTUATION = {"upos": ("PUNCT",), "xpos": ("''", ",", ".", ":", "``", "-LRB-", "-RRB-"), "deprel": ("punct",)}
_WITH_ARCS = ("arc", "arc-matched", "arc-label", "distance", "depth")

Kind = Literal["word", "arc", "arc-label", "distance", "depth"]


class Items(NamedTuple):
    """Places among the treebank's words, and indices of the task's classes. `heads` is for tasks on pairs."""

    words: Array
    labels: Array
    heads: Array | None = None

    def take(self, rows: Array | slice) -> Items:
        return Items(self.words[rows], self.labels[rows], None if self.heads is None else self.heads[rows])


@dataclass(frozen=True)
class Task:
    """For "distance" the items are the gold arcs, and for "depth" the roots; the right answer is to find them.

    Attributes:
        column: the treebank's column that holds the labels, if any does.
    """

    name: str
    kind: Kind
    classes: list[str]
    items: dict[Split, Items]
    column: str = ""

    @property
    def metric(self) -> str:
        return {"distance": "uuas", "depth": "root_accuracy"}.get(self.kind, "accuracy")

    @property
    def is_structural(self) -> bool:
        return self.kind in ("distance", "depth")


def default_tasks(treebank: Treebank) -> list[str]:
    """Those of Blevins et al. that the treebank has labels for, and any columns of the user's own."""
    standard = [name for name in ("pos", *ANCESTORS) if _column(treebank, name)] + ["arc"] * _has_arcs(treebank)
    return standard + [
        name
        for name in treebank.columns
        if name not in (*standard, *_PUNCTUATION) and not name.startswith(("feats.", "misc."))
    ]


def make_task(name: str, treebank: Treebank, split: Mapping[Split, Array], seed: int) -> Task:
    """The task `name` on the sentences of `split`. `seed` draws the false heads."""
    words = {part: treebank.places(rows) for part, rows in split.items()}
    heads = np.where(treebank.heads > 0, treebank.words.spread(treebank.words.starts) + treebank.heads - 1, -1)
    plain = column_name(name).replace("_", "-")

    if plain in _WITH_ARCS and _has_arcs(treebank) and column_name(name) in treebank.columns:
        raise InputError(f"{treebank.name}: its column {name} has the name of a built-in task; rename the column")

    def task(kind: Kind, classes: list[str], items: Callable[[Array], Items], column: str = "") -> Task:
        shown = (
            plain if not column or plain in ("pos", "arc-label") else column if "." in name else column.split(".")[-1]
        )
        return _checked(Task(shown, kind, classes, {part: items(own) for part, own in words.items()}, column), treebank)

    if plain in ("arc", "arc-matched") and _has_arcs(treebank):
        random, draw = np.random.default_rng(seed), _random_heads if plain == "arc" else _mirrored_heads
        return task(
            "arc", ["no arc", "arc"], lambda own: _pairs(*draw(treebank, heads, own[heads[own] >= 0], random), heads)
        )
    if plain == "distance" and _has_arcs(treebank):
        counts = is_scored(treebank)
        counts = counts & (heads >= 0) & counts[heads]
        return task("distance", ["missed", "found"], lambda own: _wanted(own[counts[own]], heads))
    if plain == "depth" and _has_arcs(treebank):
        return task("depth", ["missed", "found"], lambda own: _wanted(own[treebank.heads[own] == 0]))
    if plain == "arc-label" and _has_arcs(treebank) and "deprel" in treebank.columns:
        labels = np.where(heads >= 0, treebank.labels("deprel"), -1)
        return task(
            "arc-label", treebank.columns["deprel"].classes, lambda own: _labelled(own, labels, heads), "deprel"
        )
    if column := _column(treebank, name):
        labels = treebank.labels(column)
        return task("word", treebank.columns[column].classes, lambda own: _labelled(own, labels), column)
    offered = [
        *default_tasks(treebank),
        *_WITH_ARCS * _has_arcs(treebank),
        *(c.rpartition(".")[2] for c in treebank.columns),
    ]
    listed = ", ".join([*dict.fromkeys(offered)][:60])
    hint = "; ancestors need bracketed trees, as ewt has" * (plain in ANCESTORS)
    raise InputError(f"{treebank.name} has no labels for the task {name!r}{hint}. It has: {listed}")


def is_scored(treebank: Treebank) -> Array:
    """For each word: false for punctuation, which UUAS leaves out."""
    for column, marks in _PUNCTUATION.items():
        if column in treebank.columns:
            codes = [code for code, name in enumerate(treebank.columns[column].classes) if name in marks]
            if codes:
                return ~np.isin(treebank.labels(column), codes)
    return np.asarray(np.array([any(map(str.isalnum, word)) for word in treebank.types])[treebank.words.values])


def _has_arcs(treebank: Treebank) -> bool:
    return bool((treebank.heads > 0).any())


def _column(treebank: Treebank, name: str) -> str | None:
    """A column by its name in any case; a bare name may be a key of FEATS or, failing that, of MISC."""
    columns, name = {column_name(column): column for column in treebank.columns}, column_name(name)
    candidates = [name, f"feats.{name}", f"misc.{name}"]
    if name == "pos":
        mostly_xpos = "xpos" in columns and 2 * len(treebank.columns["xpos"].places) > len(treebank.words.values)
        candidates = ["pos", *["xpos"] * mostly_xpos, "upos", "xpos"]
    return next((columns[each] for each in candidates if each in columns), None)


def _labelled(words: Array, labels: Array, heads: Array | None = None) -> Items:
    words = words[labels[words] >= 0]
    return Items(words, labels[words], None if heads is None else heads[words])


def _wanted(words: Array, heads: Array | None = None) -> Items:
    return Items(words, np.ones(len(words), np.int32), None if heads is None else heads[words])


def _pairs(children: Array, false_heads: Array, heads: Array) -> Items:
    """Each child with its head, then with the false one, so that chance is exactly a half."""
    candidates = np.stack([heads[children], false_heads], axis=1).ravel()
    return Items(children.repeat(2), np.tile(np.array([1, 0], np.int32), len(children)), candidates)


def _random_heads(
    treebank: Treebank, heads: Array, children: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Any word of the sentence but the child and its head. A sentence of two words has none, and gives no items."""
    children = children[treebank.words.lengths[treebank.owners(children)] > 2]
    owners = treebank.owners(children)
    drawn = treebank.words.starts[owners] + random.integers(treebank.words.lengths[owners] - 2)
    drawn += drawn >= np.minimum(children, heads[children])
    drawn += drawn >= np.maximum(children, heads[children])
    return children, drawn


def _mirrored_heads(
    treebank: Treebank, heads: Array, children: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """The word as far from the child as its head, on the other side. At each distance as many heads are kept on the
    left as on the right, so that neither distance nor direction says anything.
    """
    mirrors, owners = 2 * children - heads[children], treebank.owners(children)
    fits = (treebank.words.starts[owners] <= mirrors) & (mirrors < treebank.words.offsets[owners + 1])
    children = random.permutation(children[fits])
    offsets, kept = heads[children] - children, np.zeros(len(children), bool)
    for distance in np.unique(offsets[offsets > 0]):
        right, left = np.flatnonzero(offsets == distance), np.flatnonzero(offsets == -distance)
        kept[right[: len(left)]] = kept[left[: len(right)]] = True
    children = np.sort(children[kept])
    return children, 2 * children - heads[children]


def _checked(task: Task, treebank: Treebank) -> Task:
    for part, items in task.items.items():
        if not len(items.words):
            raise InputError(f"{treebank.name}: the task {task.name} has no items among the {part} sentences")
    if len(task.classes) > MAX_CLASSES:
        raise InputError(f"{treebank.name}: the task {task.name} has more than {MAX_CLASSES:,} different labels")
    spellings = {name.lower(): name for name in task.classes}
    if "." not in task.column and task.column not in (*ANCESTORS, *_PUNCTUATION) and len(spellings) < len(task.classes):
        one = next(name for name in task.classes if spellings[name.lower()] != name)
        labels = f"{one!r} and {spellings[one.lower()]!r}"
        raise InputError(f"{treebank.name}: the labels {labels} of {task.name} differ in letter case alone")
    if not task.is_structural and len(np.unique(task.items["train"].labels)) < 2:
        raise InputError(f"{treebank.name}: the task {task.name} has a single label, and empty cells are left out")
    return task
