"""Word classes, with their inflected forms and Zipfian weights."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import yaml

from datamodules.constructed.lottery import Lottery
from datamodules.inflection import noun_form, verb_form


class Token(NamedTuple):
    """A word form with its lemma, Penn tag and universal tag."""

    word: str
    lemma: str
    tag: str
    upos: str


@dataclass(frozen=True, slots=True, kw_only=True)
class WordClass:
    """Words that fill the same slots of the grammar.

    Attributes:
        singular: The tokens that fit a singular phrase.
        plural: The tokens that fit a plural phrase; none for names.
        is_noun: Whether the words are common nouns.
        is_verb: Whether the words are present-tense verbs.
        avoids_repeats: Whether a lemma used twice in a sentence would read badly.
    """

    singular: Lottery[Token]
    plural: Lottery[Token]
    is_noun: bool
    is_verb: bool
    avoids_repeats: bool


@cache
def load_lexicon() -> dict[str, WordClass]:
    """Read and inflect the packaged lexicon, keyed by the name of the word class."""
    entries = yaml.safe_load(files(__package__).joinpath("lexicon.yaml").read_text(encoding="utf-8"))
    return {name: _word_class(**entry) for name, entry in entries.items()}


def _word_class(*, tag: str, upos: str, words: str, exponent: float = 1.0) -> WordClass:
    def zipfian(plural: bool) -> Lottery[Token]:
        entries = (entry.partition("/") for entry in words.split())
        lemmas = [lemma for lemma, _, number in entries if number != ("sg" if plural else "pl")]
        return Lottery((_inflect(lemma, tag, upos, plural), rank**-exponent) for rank, lemma in enumerate(lemmas, 1))

    return WordClass(
        singular=zipfian(plural=False),
        plural=zipfian(plural=True),
        is_noun=tag == "NN",
        is_verb=tag == "VB",
        avoids_repeats=tag in {"NN", "NNP", "VB", "JJ", "RB"} and len(words.split()) > 1,
    )


def _inflect(lemma: str, tag: str, upos: str, plural: bool) -> Token:
    if tag == "NN":
        return Token(noun_form(lemma, plural), lemma, "NNS" if plural else "NN", upos)
    if tag == "VB":
        return Token(verb_form(lemma, plural), lemma, "VBP" if plural else "VBZ", upos)
    return Token(lemma, lemma, tag, upos)
