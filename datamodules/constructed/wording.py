"""Numbers and words for a drawn structure."""

from collections.abc import Sequence
from random import Random

from datamodules.constructed.lexicon import Token
from datamodules.constructed.sentence import Sentence
from datamodules.constructed.structure import Structure

_OTHER_PLURAL_SHARE = 0.4
_REDRAWS_OF_A_REPEAT = 4


def realize(structure: Structure, plurals: Sequence[bool], rng: Random) -> Sentence:
    """Fill a structure with words.

    Args:
        structure: The sentence to fill.
        plurals: Whether the target subject is plural, then the same for each intervening noun.
        rng: The source of the words and of all other numbers.
    """
    nouns = structure.subject_nouns()
    plural_groups = [rng.random() < _OTHER_PLURAL_SHARE for _ in range(structure.group_count)]
    for position, plural in zip(nouns, plurals, strict=True):
        plural_groups[structure.groups[position]] = plural
    for slot, group in zip(structure.slots, structure.groups, strict=True):
        if not slot.plural.total:  # A name makes its verb singular.
            plural_groups[group] = False
    return Sentence(
        tokens=tuple(_draw_tokens(structure, plural_groups, rng)),
        derivation=tuple(structure.derivation),
        subject_index=nouns[0] + 1,
        verb_index=structure.verb() + 1,
        attractors=plurals.count(not plurals[0]),
    )


def _draw_tokens(structure: Structure, plural_groups: Sequence[bool], rng: Random) -> list[Token]:
    tokens: list[Token] = []
    used_lemmas: set[str] = set()
    for slot, group in zip(structure.slots, structure.groups, strict=True):
        candidates = slot.plural if plural_groups[group] else slot.singular
        token = candidates.draw(rng)
        if slot.avoids_repeats:
            redraws = 0
            while token.lemma in used_lemmas and redraws < _REDRAWS_OF_A_REPEAT:
                token = candidates.draw(rng)
                redraws += 1
            used_lemmas.add(token.lemma)
        if token.word[0] in "aeiou" and tokens and tokens[-1].word == "a":
            tokens[-1] = tokens[-1]._replace(word="an")
        tokens.append(token)
    return tokens
