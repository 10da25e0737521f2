"""A generated sentence. Its tree and arcs are built from its derivation on first use."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from nltk import Tree

from datamodules.compositional.examples import Node
from datamodules.constructed.grammar import Rule
from datamodules.constructed.lexicon import Token


@dataclass(frozen=True, kw_only=True, repr=False)
class Sentence:
    """A grammatical sentence with gold labels.

    Attributes:
        tokens: Each word with its lemma and tags.
        derivation: The grammar's rules that built it, in preorder.
        subject_index: The 1-based position of the target subject, a common noun.
        verb_index: The 1-based position of the present-tense verb that agrees with it.
        attractors: How many common nouns between the two differ from the subject in number.
    """

    tokens: tuple[Token, ...]
    derivation: tuple[Rule, ...] = field(hash=False)
    subject_index: int
    verb_index: int
    attractors: int

    def __repr__(self) -> str:
        return f"<Sentence {' '.join(self.words)!r}>"

    @property
    def words(self) -> tuple[str, ...]:
        """The words, in lower case."""
        return tuple([token.word for token in self.tokens])

    @property
    def tags(self) -> tuple[str, ...]:
        """The Penn Treebank tags."""
        return tuple([token.tag for token in self.tokens])

    @property
    def upos(self) -> tuple[str, ...]:
        """The universal part-of-speech tags."""
        return tuple([token.upos for token in self.tokens])

    @property
    def tree(self) -> Tree:
        """The phrase structure, with Penn labels. Each call builds a new tree, which is safe to edit."""
        return _build_tree(iter(self.derivation), iter(self.tokens))

    @property
    def rules(self) -> Node:
        """The derivation as a tree of rules, without the words."""
        return _rule_tree(iter(self.derivation))

    @property
    def heads(self) -> tuple[int, ...]:
        """The 1-based position of each word's head, as in Universal Dependencies; 0 for the root."""
        return self._arcs[0]

    @property
    def relations(self) -> tuple[str, ...]:
        """The Universal Dependencies relation of each word to its head."""
        return self._arcs[1]

    @cached_property
    def _arcs(self) -> tuple[tuple[int, ...], tuple[str, ...]]:
        heads, relations = [0] * len(self.tokens), ["root"] * len(self.tokens)
        _attach(iter(self.derivation), count(1), heads, relations)
        return tuple(heads), tuple(relations)


def _build_tree(rules: Iterator[Rule], tokens: Iterator[Token]) -> Tree:
    rule = next(rules)
    tree = Tree(rule.label, [])
    for child in rule.children:
        if child.is_word:
            token = next(tokens)
            tree.append(Tree(token.tag, [token.word]))
        elif child.is_inline:
            tree.extend(_build_tree(rules, tokens))
        else:
            tree.append(_build_tree(rules, tokens))
    return tree


def _rule_tree(rules: Iterator[Rule]) -> Node:
    rule = next(rules)
    return Node(repr(rule), tuple(_rule_tree(rules) for child in rule.children if not child.is_word))


def _attach(rules: Iterator[Rule], positions: Iterator[int], heads: list[int], relations: list[str]) -> int:
    """Write the arcs inside the next phrase, and return the position of its head word."""
    head = 0
    dependents = []
    for child in next(rules).children:
        position = next(positions) if child.is_word else _attach(rules, positions, heads, relations)
        if child.relation is None:
            head = position
        else:
            dependents.append(position)
            relations[position - 1] = child.relation
    for position in dependents:
        heads[position - 1] = head
    return head
