"""One sentence as a reader gives it, and what every reader demands of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from datamodules.errors import InputError
from datamodules.sequences import MAX_WORDS

ANCESTORS = ("parent", "grandparent", "great-grandparent")


@dataclass(frozen=True)
class Annotated:
    """A sentence that starts at `line` of the file `path`.

    Attributes:
        identifier: what the file calls it, or "".
        labels: by the column's name, one label per word; None where a word has none.
        heads: each word's head, counted from 1; 0 for the root.
        predicates: each predicate's place, counted from 0, and the BIO tags of its arguments.
        phrases: each one's first word, counted from 0, and one past its last.
    """

    path: Path
    line: int
    identifier: str
    words: Sequence[str]
    labels: dict[str, Sequence[str | None]]
    heads: Sequence[int] | None = None
    predicates: Sequence[tuple[int, list[str]]] = field(default_factory=list)
    phrases: Sequence[tuple[int, int]] = ()

    def fault(self, cause: str) -> InputError:
        start = " ".join(self.words[:6])[:80] + " ..." * (len(self.words) > 6)
        return InputError.at(
            self.path, self.line, f'the sentence {self.identifier} "{start}" {cause}'.replace("  ", " ")
        )

    def with_heads(self, cells: Sequence[str]) -> Annotated:
        """With the heads that a file gives as text. A column that is all blank gives none."""
        if all(cell in ("", "_") for cell in cells):
            return self
        for word, cell in zip(self.words, cells, strict=True):
            if not (cell.isdecimal() and len(cell) < 9 and int(cell) <= len(cells)):
                raise self.fault(f"has {len(cells)} words, but the head of {word!r} is {cell[:20]!r}")
        return replace(self, heads=list(map(int, cells)))

    def check(self) -> None:
        if not 0 < len(self.words) <= MAX_WORDS:
            raise self.fault(f"has {len(self.words):,} words; the limits are 1 and {MAX_WORDS:,}")
        if not all(map(str.strip, self.words)):
            raise self.fault("has an empty word")
        if self.heads is not None:
            if (word := _on_a_cycle(self.heads)) is not None:
                raise self.fault(f"has a cycle in its heads, through word {word}, {self.words[word - 1]!r}")
            if (roots := self.heads.count(0)) > 1:
                raise self.fault(f"has {roots} words with head 0, but a tree has one root")


def _on_a_cycle(heads: Sequence[int]) -> int | None:
    first_reached_from = [-1] + [0] * len(heads)
    for start in range(1, len(heads) + 1):
        word = start
        while not first_reached_from[word]:
            first_reached_from[word], word = start, heads[word - 1]
        if first_reached_from[word] == start:
            return word
    return None
