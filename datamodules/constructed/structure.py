"""Sentence structures, drawn from the grammar given their depth and their intervening nouns.

Rejection would take thousands of draws to meet six intervening nouns. Instead each choice of a rule is
weighted by its inside probability: the chance that it goes on to meet the conditions. That samples the
conditioned grammar exactly, and a total weight of zero shows that a request is impossible.
"""

from collections.abc import Iterator
from itertools import product
from math import prod
from random import Random
from typing import NamedTuple

from datamodules.constructed.grammar import START, Child, Rule, load_rules, phrase_label
from datamodules.constructed.lexicon import WordClass, load_lexicon
from datamodules.constructed.lottery import Lottery

_EMBEDDING_LABELS = ("PP", "SBAR")


class Expansion(NamedTuple):
    """A rule, with each child's word class or further expansions."""

    rule: Rule
    parts: tuple[tuple[Child, WordClass | Lottery[Expansion]], ...]


class Structure:
    """A drawn sentence whose words and numbers are still open. Positions count from 0.

    Attributes:
        derivation: The rules applied, in preorder.
        slots: The word class at each position.
        groups: The agreement group at each position; the words of a group share their number.
        group_count: How many groups there are.
        subject_span: The positions of the target subject with its modifiers.
    """

    def __init__(self, expansions: Lottery[Expansion], rng: Random) -> None:
        self.derivation: list[Rule] = []
        self.slots: list[WordClass] = []
        self.groups: list[int] = []
        self.group_count = 1
        self.subject_span = range(0)
        self._expand(expansions, 0, rng)

    def subject_nouns(self) -> list[int]:
        """Return the positions of the target subject's head noun and of the intervening nouns."""
        return [position for position in self.subject_span if self.slots[position].is_noun]

    def verb(self) -> int:
        """Return the position of the target verb."""
        position = self.subject_span.stop
        while not self.slots[position].is_verb:
            position += 1
        return position

    def _expand(self, expansions: Lottery[Expansion], parent_group: int, rng: Random) -> None:
        rule, parts = expansions.draw(rng)
        self.derivation.append(rule)
        for child, content in parts:
            group = parent_group
            if child.has_own_number:
                group = self.group_count
                self.group_count += 1
            if isinstance(content, WordClass):
                self.slots.append(content)
                self.groups.append(group)
                continue
            start = len(self.slots)
            self._expand(content, group, rng)
            if child.is_target and not self.subject_span:  # The innermost target phrase ends first.
                self.subject_span = range(start, len(self.slots))


class ConditionedGrammar:
    """The grammar, restricted to at most ``max_depth`` PP and SBAR nodes above any word."""

    def __init__(self, *, max_depth: int) -> None:
        self.max_depth = max_depth
        self._rules = load_rules()
        self._lexicon = load_lexicon()
        self._known: dict[tuple[str, int, int | None], Lottery[Expansion]] = {}

    def allows(self, intervening: int) -> bool:
        """Tell whether this many common nouns fit between the target subject and its verb."""
        return self._expansions(START, self.max_depth, intervening + 1).total > 0

    def draw(self, intervening: int, rng: Random) -> Structure:
        """Draw a structure with this many common nouns between the target subject and its verb."""
        return Structure(self._expansions(START, self.max_depth, intervening + 1), rng)

    def _expansions(self, category: str, depth: int, nouns: int | None) -> Lottery[Expansion]:
        """Weigh the ways to expand a category; ``nouns`` is the count it owes the subject, if any."""
        key = (category, depth, nouns)
        if key not in self._known:
            self._known[key] = Lottery(self._weigh(category, depth, nouns))
        return self._known[key]

    def _weigh(self, category: str, depth: int, nouns: int | None) -> Iterator[tuple[Expansion, float]]:
        if phrase_label(category) in _EMBEDDING_LABELS:
            depth -= 1
        if depth < 0:
            return
        for rule in self._rules[category]:
            for counts in self._divide(rule, nouns):
                parts = tuple(
                    (child, self._content(child, depth, count))
                    for child, count in zip(rule.children, counts, strict=True)
                )
                inside = prod(content.total for _, content in parts if isinstance(content, Lottery))
                yield Expansion(rule, parts), rule.probability * inside

    def _content(self, child: Child, depth: int, nouns: int | None) -> WordClass | Lottery[Expansion]:
        return self._lexicon[child.name] if child.is_word else self._expansions(child.name, depth, nouns)

    def _divide(self, rule: Rule, nouns: int | None) -> list[tuple[int | None, ...]]:
        """List the ways to share nouns among a rule's children. Outside the subject, any count will do."""
        if nouns is None or any(child.is_target for child in rule.children):
            return [tuple(nouns if child.is_target else None for child in rule.children)]
        choices = [
            [int(self._lexicon[child.name].is_noun)] if child.is_word else list(range(nouns + 1))
            for child in rule.children
        ]
        return [counts for counts in product(*choices) if sum(counts) == nouns]
