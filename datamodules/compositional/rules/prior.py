"""Random grammars, examples of them, and the anonymous symbols in which a proposer sees both."""

import zlib
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from datamodules.compositional.rules.grammar import ARROW, STOP, VARIABLES, Grammar, Rule, Tokens, interpret
from datamodules.vocabulary import SPECIALS

MAX_PRIMITIVES, MAX_OPERATORS = 8, 7
WORDS = tuple(f"w{number}" for number in range(MAX_PRIMITIVES + MAX_OPERATORS))
MEANINGS = tuple(f"m{number}" for number in range(MAX_PRIMITIVES))
SYMBOLS = (*SPECIALS, ARROW, STOP, *VARIABLES, *WORDS, *MEANINGS)

_EMPTY, _POSTFIX, _NO_MORE_COPIES, _LONGEST_RIGHT, _LONGEST_TARGET = 1 / 7, 0.4, 0.35, 8, 16
_HELD_OUT_ONE_IN = 10

Pair = tuple[Tokens, Tokens]


class Episode(NamedTuple):
    """The grammar's rules are as far as the support shows their symbols."""

    grammar: Grammar
    support: list[Pair]
    queries: list[Pair]


def sample_operators(words: Sequence[str], random: Random) -> Grammar:
    """A rule for each word, and last a rule that joins a word to a span, in either order."""
    rules = []
    for word in words:
        first, second = random.choice(VARIABLES[::2]), random.choice(VARIABLES[1::2])
        left = (first, word) if random.random() < _POSTFIX else (first, word, second)
        right = list(left[::2])
        while len(right) < _LONGEST_RIGHT and random.random() >= _NO_MORE_COPIES:
            right.append(random.choice(left[::2]))
        rules.append(Rule(left, tuple(random.sample(right, len(right)))))
    joined = VARIABLES[0], VARIABLES[3]
    return (*rules, Rule(joined, joined[:: random.choice((1, -1))]))


def sample_episode(
    primitives: int, operators: int, size: int, random: Random, held_out: bool = False, queries: int = 0
) -> Episode:
    """A tenth of the operators' shapes, taken together and without their names, occur only if `held_out`."""
    alone, others = WORDS[:primitives], WORDS[primitives : primitives + operators]
    while _is_held_out(rules := sample_operators(others, random)) != held_out:
        pass
    known = tuple(
        Rule((word,), () if random.random() < _EMPTY else (meaning,))
        for word, meaning in zip(alone, MEANINGS, strict=False)
    )
    grammar = (*known, *rules)
    drawn: list[Tokens] = [(word,) for word in alone if random.random() < 0.7]
    drawn += [_phrase(alone, rules, random.choice((1, 1, 2)), random) for _ in range(2 * (size + queries))]
    sources = list(dict.fromkeys(drawn))
    pairs = [
        (a, b) for a, b in zip(sources, interpret(grammar, sources), strict=True) if b and len(b) <= _LONGEST_TARGET
    ]
    if len(pairs) <= queries:
        return sample_episode(primitives, operators, size, random, held_out, queries)
    support = in_order(pairs[: min(size, len(pairs) - queries)])
    words, meanings = anonymous(support)
    names = words | meanings | {each: each for each in VARIABLES}
    shown = [rule for rule in grammar if {*rule.left, *rule.right} <= {*names}]
    first = sorted((rule for rule in shown if rule in known), key=lambda rule: WORDS.index(words[rule.left[0]]))
    asked = [pair for pair in pairs[len(support) :] if {*pair[0], *pair[1]} <= {*names}][:queries]
    rules = tuple(Rule(*pair) for pair in renamed([*first, *shown[len(first) :]], names, names))
    return Episode(rules, renamed(support, words, meanings), renamed(asked, words, meanings))


def in_order(support: Sequence[Pair]) -> list[Pair]:
    return sorted(support, key=lambda pair: (len(pair[0]), len(pair[1])))


def anonymous(support: Sequence[Pair]) -> tuple[dict[str, str], dict[str, str]]:
    """Names for each side's tokens, in the order in which they appear, as far as the names last."""
    sides = (dict.fromkeys(token for pair in support for token in pair[side]) for side in range(2))
    words, meanings = (dict(zip(own, names, strict=False)) for own, names in zip(sides, (WORDS, MEANINGS), strict=True))
    return words, meanings


def renamed(pairs: Sequence[Pair], left: dict[str, str], right: dict[str, str]) -> list[Pair]:
    """Those of the pairs whose tokens all have a name."""
    kept = (pair for pair in pairs if {*pair[0]} <= {*left} and {*pair[1]} <= {*right})
    return [(tuple(map(left.__getitem__, a)), tuple(map(right.__getitem__, b))) for a, b in kept]


def _phrase(alone: Sequence[str], rules: Grammar, depth: int, random: Random) -> Tokens:
    if not depth:
        return (random.choice(alone),)
    parts = (
        _phrase(alone, rules, (depth - 1) * (token in VARIABLES[2:]) * random.getrandbits(1), random)
        if token in VARIABLES
        else (token,)
        for token in random.choice(rules).left
    )
    return tuple(word for part in parts for word in part)


def _is_held_out(rules: Grammar) -> bool:
    """Whether a variable is u or x often makes no difference, and so makes none here; nor does the rules' order."""
    shapes = sorted(tuple(token[2] for token in rule.right) for rule in rules[:-1])
    return len(shapes) > 1 and zlib.crc32(repr(shapes).encode()) % _HELD_OUT_ONE_IN == 0
