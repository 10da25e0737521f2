"""What every reader and generator of pairs makes."""

from dataclasses import dataclass
from typing import NamedTuple

MAX_EXAMPLES = 2_000_000
MAX_DEPTH = 200  # of a tree


class Node(NamedTuple):
    """A tree of rules or symbols."""

    label: str
    children: tuple[Node, ...] = ()


class Example(NamedTuple):
    """Both texts have single spaces between their tokens.

    Attributes:
        tree: its derivation, if that is known.
        case: the kind of generalization that it tests, if the data says.
    """

    source: str
    target: str
    tree: Node | None = None
    case: str = ""


@dataclass(frozen=True)
class Pairs:
    """`parts` is "train" and "test", and perhaps "dev"; or, for a set that is not split, "all"."""

    parts: dict[str, list[Example]]

    def pool(self) -> list[Example]:
        """Every example once."""
        return list({each[:2]: each for part in self.parts.values() for each in part}.values())
