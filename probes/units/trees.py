"""Trees from one number for each word, as Shen et al. 2019 read them from an ON-LSTM, and their unlabelled F1."""

from collections.abc import Iterable, Sequence

import numpy as np

from datamodules.sequences import Array

Span = tuple[int, int]  # the first word, and one past the last


def induced_spans(distances: Array) -> set[Span]:
    """The word with the greatest distance starts a phrase's right part, and is split off from the rest of that."""
    spans, waiting = set[Span](), [(0, len(distances))]
    while waiting:
        start, end = waiting.pop()
        if end - start > 1:
            split = start + int(np.argmax(distances[start:end]))
            spans |= {(start, end), (split, end)}
            waiting += [(start, split), (split + 1, end)]
    return telling(spans, len(distances))


def right_branching(length: int) -> set[Span]:
    return telling(((start, length) for start in range(length)), length)


def left_branching(length: int) -> set[Span]:
    return telling(((0, end) for end in range(length)), length)


def telling(spans: Iterable[Span], length: int) -> set[Span]:
    """Without single words and the whole sentence, which every tree has."""
    return {(start, end) for start, end in spans if 1 < end - start < length}


def without_words(spans: Array, kept: Array) -> set[Span]:
    """The telling ones of `spans` (n, 2), counted in the words that are `kept`."""
    before = np.append(0, np.cumsum(kept))
    return telling(map(tuple, before[spans].tolist()), int(before[-1]))


def f1(found: set[Span], gold: set[Span]) -> float:
    return 2 * len(found & gold) / (len(found) + len(gold))


def bracketed(words: Sequence[str], spans: set[Span]) -> str:
    starts, ends = (
        np.bincount([span[side] for span in {*spans, (0, len(words))}], minlength=len(words) + 1) for side in (0, 1)
    )
    return " ".join("[" * starts[place] + word + "]" * ends[place + 1] for place, word in enumerate(words))
