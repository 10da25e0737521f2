"""Where the two sentences of a pair differ, and which pairs no model can be asked about."""

import re

import numpy as np

from datamodules.sequences import MAX_WORDS, Array

MAX_CHARACTERS = 20 * MAX_WORDS

_WORD = re.compile(r"\w+(?:['\u2019-]\w+)*|\S")


def fault(*sentences: str) -> str:
    """Why these sentences cannot be scored, or ""."""
    if not all(sentences):
        return "a sentence is empty"
    if any(len(each) > MAX_CHARACTERS or each.count(" ") >= MAX_WORDS for each in sentences):
        return f"longer than {MAX_WORDS:,} words or {MAX_CHARACTERS:,} characters"
    return "the sentences are identical" if len(sentences) > 1 and len(set(sentences)) == 1 else ""


def target_spans(good: list[str], bad: list[str]) -> Array:
    """(pairs, 2, 2): in each sentence, where the text before the one differing word ends, and where that word does.

    All four are -1 for a pair that differs otherwise. A punctuation mark counts as a word.
    """
    return np.array([_spans(*pair) for pair in zip(good, bad, strict=True)], np.int64).reshape(-1, 2, 2)


def _spans(good: str, bad: str) -> tuple[int, int, int, int]:
    differing = (place for place, (a, b) in enumerate(zip(good, bad, strict=False)) if a != b)
    same = next(differing, min(len(good), len(bad)))
    start = good.rfind(" ", 0, same) + 1
    for ours, theirs in zip(_WORD.finditer(good, start), _WORD.finditer(bad, start), strict=False):
        if ours[0] != theirs[0]:
            if good[ours.end() :] != bad[theirs.end() :] or good[: ours.start()] != bad[: theirs.start()]:
                break
            before = len(good[: ours.start()].rstrip())
            return before, ours.end(), before, theirs.end()
    return -1, -1, -1, -1
