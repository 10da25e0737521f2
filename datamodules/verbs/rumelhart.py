"""Rebuilds the 10 + 410 + 86 verbs of Rumelhart & McClelland, whose full list is lost."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import yaml

from datamodules.cache import Arrays, cached_arrays, digest
from datamodules.verbs import dictionary
from datamodules.verbs.forms import PAST, SUFFIXES, Verb, past_suffix, with_suffix
from datamodules.verbs.lists import load_verbs, sources_version, stored_verb

FIRST_STAGE = 10  # epochs

_REGULARS = {"medium": (94, 64, 176), "low": (13, 30, 29)}  # by `SUFFIXES`


class Placed(NamedTuple):
    """`band` is high, medium or low; `type` is I to VIII, "unnamed" for a further irregular, or "regular"."""

    verb: Verb
    band: str
    type: str


def rebuild(verbs: Sequence[Verb]) -> tuple[list[Placed], int]:
    """The named verbs, and the list's commonest regulars in the published counts; each band by falling frequency.

    Where the list has no frequencies, shorter verbs come first. Also returns how many verbs the dictionary had to add.
    """
    pasts = [verb for verb in verbs if verb.tag == PAST]
    listed, placed = {(verb.lemma, verb.regular): verb for verb in reversed(pasts)}, []
    for each in _named():
        own = listed.get((each.verb.lemma, each.verb.regular))
        frequency = listed.get((each.verb.lemma, not each.verb.regular), each.verb).frequency
        placed.append(each._replace(verb=own or each.verb._replace(frequency=frequency)))
    taken = {key for each in placed for key in (each.verb.lemma, each.verb.stem)}
    for index, suffix in enumerate(SUFFIXES):
        supply = (
            verb
            for verb in chain(_regulars(pasts), _dictionary_regulars())
            if past_suffix(verb.stem) == suffix and not taken & {verb.lemma, verb.stem}
        )
        for band, counts in _REGULARS.items():
            named = sum(each[1:] == (band, "regular") and past_suffix(each.verb.stem) == suffix for each in placed)
            for verb in islice(supply, counts[index] - named):
                placed.append(Placed(verb, band, "regular"))
                taken |= {verb.lemma, verb.stem}
    placed.sort(key=lambda each: (["high", *_REGULARS].index(each.band), _commonness(each.verb)))
    return placed, len({each.verb for each in placed} - {*pasts})


def _commonness(verb: Verb) -> tuple[float, int, str]:
    return -verb.frequency, len(verb.stem), digest(verb.lemma)


def _regulars(verbs: Sequence[Verb]) -> Iterable[Verb]:
    """Without those that have an irregular past too."""
    irregular = {verb.lemma for verb in verbs if not verb.regular}
    plain = (verb for verb in verbs if verb.lemma not in irregular and verb.form == with_suffix(verb.stem, PAST))
    return sorted((verb for verb in plain if len(verb.stem) > 1), key=_commonness)


def _dictionary_regulars() -> Iterator[Verb]:
    yield from _regulars(load_verbs(None, "phonemes", None, all_forms=False).verbs)


def _named() -> list[Placed]:
    def read() -> Arrays:
        table = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
        pairs = (
            (pair, band, kind) for band, kinds in table.items() for kind, text in kinds.items() for pair in text.split()
        )
        return {"rows": [(dictionary.transcribed(*pair.split("/")), band, kind) for pair, band, kind in pairs]}

    return [Placed(stored_verb(verb), *rest) for verb, *rest in cached_arrays(digest(sources_version()), read)["rows"]]
