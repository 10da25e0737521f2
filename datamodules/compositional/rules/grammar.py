"""A grammar is a list of rules. The first whose left side fits a whole span rewrites it."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from datamodules.sequences import MAX_WORDS

Tokens = tuple[str, ...]

# On the left, u fits one word and x any span. On the right, each stands for the meaning of what it fitted.
VARIABLES = ("[u1]", "[u2]", "[x1]", "[x2]")
ARROW, STOP = "[->]", "[;]"
MAX_SPAN = 100  # words; a longer source has no meaning


class Rule(NamedTuple):
    left: Tokens
    right: Tokens


Grammar = tuple[Rule, ...]


def written(grammar: Grammar) -> list[str]:
    return [token for left, right in grammar for token in (*left, ARROW, *right, STOP)]


def parsed(tokens: Sequence[str]) -> Grammar:
    """Undoes `written`. A malformed rule is dropped, and so is one that could rewrite a span forever."""
    rules, start = [], 0
    for end in (place for place, token in enumerate(tokens) if token == STOP):
        own, start = tuple(tokens[start:end]), end + 1
        if own.count(ARROW) == 1:
            left, right = own[: own.index(ARROW)], own[own.index(ARROW) + 1 :]
            bound = [token for token in left if token in VARIABLES]
            if len(left) > bool(bound) and len({*bound}) == len(bound) and {*right} & {*VARIABLES} <= {*bound}:
                rules.append(Rule(left, right))
    return tuple(rules)


def interpret(grammar: Grammar, sources: Sequence[Tokens]) -> list[Tokens | None]:
    """Each source's meaning. It is None if no rule fits one of its parts, or if it grows beyond `MAX_WORDS`."""

    @cache
    def meaning(span: Tokens) -> Tokens | None:
        for left, right in grammar:
            if (bound := _fitted(left, span)) is not None:
                parts = [meaning(bound[token]) if token in bound else (token,) for token in right]
                if None in parts or sum(len(part or ()) for part in parts) > MAX_WORDS:
                    return None
                return tuple(token for part in parts for token in part or ())
        return None

    return [meaning(source) if len(source) <= MAX_SPAN else None for source in sources]


def _fitted(left: Tokens, span: Tokens) -> dict[str, Tokens] | None:
    """What each variable takes; an earlier x takes as little as it can."""
    if not left or len(left) > len(span):
        return None if left or span else {}
    first, rest = left[0], left[1:]
    if first not in VARIABLES:
        return _fitted(rest, span[1:]) if first == span[0] else None
    for size in range(1 if rest else len(span), len(span) - len(rest) + 1):
        if first in VARIABLES[:2] and size > 1:
            break
        if (bound := _fitted(rest, span[size:])) is not None:
            return bound | {first: span[:size]}
    return None
