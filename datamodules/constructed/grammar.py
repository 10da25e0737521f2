"""The packaged PCFG, with the marks on its symbols decoded. ``grammar.pcfg`` explains the marks."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from nltk import PCFG, Nonterminal

START = "S-sentence"
_FLAGS = ("new", "target", "inline")


@dataclass(frozen=True, slots=True, kw_only=True)
class Child:
    """A symbol on the right side of a rule.

    Attributes:
        name: A category, or a word class of the lexicon.
        is_word: Whether the name is a word class.
        relation: The UD relation to the rule's head; None for the head itself.
        has_own_number: Whether its number is independent of its parent's.
        is_target: Whether it is or contains the target subject.
        is_inline: Whether its children take its place in the tree.
    """

    name: str
    is_word: bool
    relation: str | None
    has_own_number: bool
    is_target: bool
    is_inline: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """A production: the Penn label of its left side, its right side and its probability."""

    label: str
    children: tuple[Child, ...]
    probability: float


def phrase_label(category: str) -> str:
    """Strip the subtype from a category: ``NP-person`` is an ``NP``."""
    return category.partition("-")[0]


@cache
def load_rules() -> dict[str, list[Rule]]:
    """Read the packaged grammar, keyed by the category that each rule expands."""
    grammar = PCFG.fromstring(files(__package__).joinpath("grammar.pcfg").read_text(encoding="utf-8"))
    rules: dict[str, list[Rule]] = {}
    for production in grammar.productions():
        category = production.lhs().symbol()
        children = tuple(_decode(symbol) for symbol in production.rhs())
        rule = Rule(label=phrase_label(category), children=children, probability=production.prob())
        rules.setdefault(category, []).append(rule)
    return rules


def _decode(symbol: Nonterminal | str) -> Child:
    name, *marks = str(symbol).split("^")
    return Child(
        name=name,
        is_word=isinstance(symbol, str),
        relation=next((mark.replace("/", ":") for mark in marks if mark not in _FLAGS), None),
        has_own_number="new" in marks,
        is_target="target" in marks,
        is_inline="inline" in marks,
    )
