"""LANE's memory: a tree as expressions with variables, their translations put together, and the reward for that."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from datamodules.sequences import MAX_WORDS
from lightning_sva.objectives.symbolic.base import Ids

MAX_VARIABLES = 3  # in one expression; further ones look like the last, and cannot be used


class Expression(NamedTuple):
    """`tokens` are words and, from the id `first_variable` on, variables. Those hold the expressions `parts`."""

    tokens: Ids
    parts: Ids


def expressions(
    source: Ids, words: Sequence[bool], merges: Sequence[int], spans: Sequence[bool], first_variable: int
) -> list[Expression]:
    """What a `Parse` hands to the Solver, the whole source last. None, if a lone word is not translated."""
    found: list[Expression] = []

    def translated(node: Ids) -> Ids:  # within a node, ~n stands for expression n
        parts = tuple(~each for each in node if each < 0)
        numbers = (first_variable + min(number, MAX_VARIABLES - 1) for number in range(len(parts)))
        found.append(Expression(tuple(next(numbers) if each < 0 else each for each in node), parts))
        return (~(len(found) - 1),)

    nodes = [translated((word,)) if is_ready else (word,) for word, is_ready in zip(source, words, strict=False)]
    for place, is_ready in zip(merges[: len(source) - 1], spans, strict=False):
        joined = nodes[place] + nodes[place + 1]
        nodes[place : place + 2] = [translated(joined) if is_ready else joined]
    return found


def assembled(own: Sequence[Expression], templates: Sequence[Ids], first_variable: int) -> Ids:
    """The output, from each expression's translation. It is cut just beyond any target's length."""
    memory: list[Ids] = [()]
    for (_, parts), template in zip(own, templates, strict=True):
        filled = (memory[1 + parts[each - first_variable]] if each >= first_variable else (each,) for each in template)
        memory.append(sum(filled, ())[: MAX_WORDS + 1])
    return memory[-1]


@lru_cache(1 << 16)
def overlap(output: Ids, target: Ids) -> float:
    """The longest common substring, over the two lengths less that."""
    common = SequenceMatcher(None, output, target, autojunk=False).find_longest_match().size
    return common / (len(output) + len(target) - common)
