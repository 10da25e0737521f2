"""A corpus with a chosen mix of attractor counts."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from random import Random

from datamodules.constructed.lottery import Lottery
from datamodules.constructed.sentence import Sentence
from datamodules.constructed.structure import ConditionedGrammar
from datamodules.constructed.wording import realize
from datamodules.errors import InputError

NATURAL_SHARES = (0.80, 0.12, 0.045, 0.022, 0.013)
MAX_WORDS = 40
MAX_ATTRACTORS = 6
MAX_DEPTH = 12

_PLURAL_SUBJECT_SHARE = 0.425
# The shares of sentences with 0, 1, 2, ... intervening nouns of the subject's own number.
_AGREEING_WITHOUT_ATTRACTORS = (0.81, 0.135, 0.04, 0.015)
_AGREEING_WITH_ATTRACTORS = (0.68, 0.24, 0.08)
_DRAWS_PER_SENTENCE = 10_000


def generate(
    size: int, *, seed: int = 0, attractors: Sequence[float] | None = None, max_depth: int = 3
) -> list[Sentence]:
    """Generate distinct grammatical sentences, in random order.

    Args:
        size: How many sentences to generate.
        seed: The same seed and arguments give the same corpus.
        attractors: The share of sentences with 0, 1, 2, ... attractors, on any scale. It is met to
            within one sentence. The default resembles natural text.
        max_depth: The most PP and SBAR nodes above any one word.

    Raises:
        InputError: An argument is out of range, or the attractors do not fit within the depth.
    """
    _check_whole_number("size", size)
    _check_whole_number("seed", seed)
    _check_whole_number("max_depth", max_depth, highest=MAX_DEPTH)
    shares = _normalize(NATURAL_SHARES if attractors is None else attractors)
    grammar = ConditionedGrammar(max_depth=max_depth)
    agreeing = {count: _agreeing_counts(grammar, count) for count in shares}
    rng = Random(int(seed))
    counts = _apportion(size, shares)
    rng.shuffle(counts)
    seen: set[tuple[str, ...]] = set()
    return [_draw_unseen(grammar, _draw_plurals(count, agreeing[count].draw(rng), rng), seen, rng) for count in counts]


def _check_whole_number(name: str, value: object, *, highest: float = math.inf) -> None:
    if not isinstance(value, Integral) or not 0 <= int(value) <= highest:
        bounds = "of 0 or more" if math.isinf(highest) else f"from 0 to {highest}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}")


def _normalize(attractors: Sequence[float]) -> dict[int, float]:
    """Map each wanted attractor count to its share of the corpus."""
    problem = f"attractors must list non-negative shares with a positive sum, not {attractors!r}"
    if isinstance(attractors, Real | dict):
        raise InputError(problem)
    try:
        weights = [float(weight) for weight in attractors]
    except TypeError, ValueError:
        raise InputError(problem) from None
    total = sum(weights)
    if not 0 < total < math.inf or min(weights) < 0:
        raise InputError(problem)
    shares = {count: weight / total for count, weight in enumerate(weights) if weight > 0}
    if max(shares) > MAX_ATTRACTORS:
        raise InputError(f"a sentence can have at most {MAX_ATTRACTORS} attractors, not {max(shares)}")
    return shares


def _agreeing_counts(grammar: ConditionedGrammar, attractors: int) -> Lottery[int]:
    """Weigh the counts of agreeing nouns that fit beside the attractors."""
    if not grammar.allows(attractors):
        raise InputError(
            f"max_depth={grammar.max_depth} is too shallow for an attractor count of {attractors}: "
            "raise max_depth, or set that share in attractors to 0"
        )
    shares = _AGREEING_WITH_ATTRACTORS if attractors else _AGREEING_WITHOUT_ATTRACTORS
    return Lottery((count, share) for count, share in enumerate(shares) if grammar.allows(attractors + count))


def _apportion(size: int, shares: dict[int, float]) -> list[int]:
    """List each sentence's attractor count, rounding the shares by largest remainder."""
    counts = [count for count, share in shares.items() for _ in range(int(size * share))]
    by_remainder = sorted(shares, key=lambda count: size * shares[count] % 1, reverse=True)
    return counts + by_remainder[: size - len(counts)]


def _draw_plurals(attractors: int, agreeing: int, rng: Random) -> list[bool]:
    """Choose whether the subject is plural, then the same for each intervening noun."""
    subject = rng.random() < _PLURAL_SUBJECT_SHARE
    intervening = [not subject] * attractors + [subject] * agreeing
    rng.shuffle(intervening)
    return [subject, *intervening]


def _draw_unseen(grammar: ConditionedGrammar, plurals: list[bool], seen: set[tuple[str, ...]], rng: Random) -> Sentence:
    """Draw a new sentence and record it. Redraws keep the numbers, so they do not skew the mix."""
    for _ in range(_DRAWS_PER_SENTENCE):
        structure = grammar.draw(len(plurals) - 1, rng)
        if len(structure.slots) > MAX_WORDS:
            continue
        sentence = realize(structure, plurals, rng)
        words = sentence.words
        if words not in seen:
            seen.add(words)
            return sentence
    raise InputError(f"no new sentence came after the first {len(seen)}: lower size or raise max_depth")
