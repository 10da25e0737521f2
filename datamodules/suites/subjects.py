"""Finds the subject in the words before a verb, without a parser."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from datamodules.inflection import opposite_noun

_PUNCTUATION = "\"'\u201c\u201d\u2018\u2019(),;:"


class Subject(NamedTuple):
    """Attributes:
    place: among the words between spaces, from 0.
    noun: its singular.
    frame: the same for sentences that differ in the subject's number alone, up to the verb.
    """

    place: int
    noun: str
    frame: tuple[str, ...]


def find_subjects(prefixes: Sequence[str], plural: Sequence[bool], named: Sequence[str]) -> list[Subject | None]:
    """A subject that is `named` must occur once. Any other is the one noun whose other number, in another of the
    prefixes, goes with the other number of the verb.
    """
    sentences = [tuple(word.strip(_PUNCTUATION) for word in prefix.lower().split()) for prefix in prefixes]
    present, opposite = set(zip(sentences, plural, strict=True)), cache(opposite_noun)

    @cache
    def subject(words: tuple[str, ...], is_plural: bool, name: str) -> Subject | None:
        def controls(place: int) -> bool:
            other = words[place] and opposite(words[place], is_plural)
            return bool(other) and ((*words[:place], other, *words[place + 1 :]), not is_plural) in present

        places = [place for place, word in enumerate(words) if (word == name if name else controls(place))]
        if len(places) != 1:
            return None
        (place,) = places
        noun = (is_plural and opposite(words[place], True)) or words[place]
        return Subject(place, noun, (*words[:place], noun, *words[place + 1 :]))

    return [*map(subject, sentences, plural, (name.strip().lower() for name in named), strict=False)]
