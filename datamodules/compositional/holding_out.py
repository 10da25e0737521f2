"""Takes validation pairs from a training set, and caps it, without spoiling what the split was made to test."""

from collections import Counter

import numpy as np

from datamodules.compositional.examples import Example

_SHORTEST_HELD_OUT = 3  # tokens; a word that stands alone, or nearly, is what teaches its meaning


def held_out(
    examples: list[Example], size: int, cap: int | None, random: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """The training pairs, at most `cap`, and the validation pairs of `size` sources.

    Each token keeps one of its pairs in training, and under a cap those come first: COGS shows some words only once.
    A source that is repeated, such as SCAN's bare "jump", is held out only if no others are left.
    """
    order = random.permutation(len(examples)).tolist()
    needed, repeats = set[int](), Counter(each.source for each in examples)
    for texts in ([each.source for each in examples], [each.target for each in examples]):
        needed.update({token: row for row in reversed(order) for token in texts[row].split()}.values())
    kept = {examples[row].source for row in needed}
    free = [source for source in dict.fromkeys(examples[row].source for row in order) if source not in kept]
    chosen = set(
        sorted(free, key=lambda source: (repeats[source] > 1, len(source.split()) < _SHORTEST_HELD_OUT))[:size]
    )
    validation = {row for row in order if examples[row].source in chosen}
    train = sorted((row for row in order if row not in validation), key=lambda row: row not in needed)[:cap]
    return [examples[row] for row in sorted(train)], [examples[row] for row in sorted(validation)]
