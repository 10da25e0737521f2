"""Templates of consonant and vowel slots, after MacWhinney & Leinbach 1991."""

from collections.abc import Sequence
from functools import cache

from datamodules.vocabulary import PAD

RHYME = "VVCCC"


def template(syllables: int) -> str:
    return "CCCVV" * syllables + "CCC"


def slotted(form: Sequence[int], kinds: str, slots: str) -> tuple[list[int], bool]:
    """Each phoneme, whose kinds are C and V, in the next free slot of its kind; and whether all have found one."""
    filled, places = [PAD] * len(slots), _places(kinds, slots)
    for place, phoneme in zip(places, form, strict=False):
        filled[place] = phoneme
    return filled, len(places) == len(form)


def last_rhyme(form: Sequence[int], kinds: str) -> list[int]:
    """The last vowels and the consonants after them, flush right."""
    start = len(kinds.rstrip("C").rstrip("V"))
    return slotted(form[start:][::-1], kinds[start:][::-1], RHYME[::-1])[0][::-1]


@cache
def _places(kinds: str, slots: str) -> list[int]:
    places = [-1]
    for kind in kinds:
        if (place := slots.find(kind, places[-1] + 1)) < 0:
            break
        places.append(place)
    return places[1:]
