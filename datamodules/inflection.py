"""Singular and plural forms of English verbs and nouns, from lemminflect's lexicon."""

from functools import cache

lazy import lemminflect

# The corpus writes a rare verb as its tag, so the two tags are each other's forms.
SINGULAR_TAG, PLURAL_TAG = "VBZ", "VBP"


@cache
def verb_form(lemma: str, plural: bool) -> str:
    """The third-person present form of a verb."""
    if lemma == "be" and plural:
        return "are"  # lemminflect lists the first person, "am", first
    return _inflect(lemma, PLURAL_TAG if plural else SINGULAR_TAG)


@cache
def noun_form(lemma: str, plural: bool) -> str:
    """The singular or plural of a noun."""
    return _inflect(lemma, "NNS" if plural else "NN")


@cache
def opposite_verb(form: str, plural: bool) -> str | None:
    """The same verb in the other number, or None if `form` is no present-tense verb of the stated number."""
    if form in (SINGULAR_TAG, PLURAL_TAG):
        return (SINGULAR_TAG if plural else PLURAL_TAG) if (form == PLURAL_TAG) == plural else None
    if not form[:1].isalpha():
        return None  # clitics such as 's have no counterpart that fits the same slot
    for lemma in lemminflect.getLemma(form, upos="VERB"):
        if verb_form(lemma, plural) == form and verb_form(lemma, not plural) != form:
            return verb_form(lemma, not plural)
    return None


def opposite_noun(form: str, plural: bool) -> str | None:
    """The same noun in the other number, or None if that is spelled alike."""
    other = next(iter(lemminflect.getLemma(form, upos="NOUN")), form) if plural else noun_form(form, True)
    return None if other == form else other


def is_plural_in_pair(form: str, other: str) -> bool | None:
    """Whether `form` is the plural, and `other` the singular, of a verb; None if they are not a verb's two numbers."""
    pair = form.lower(), other.lower()
    if all(word.endswith(("n't", "n\u2019t")) for word in pair):
        pair = pair[0][:-3], pair[1][:-3]
    if {*pair} == {"was", "were"}:
        return pair[0] == "were"
    return next((plural for plural in (False, True) if opposite_verb(pair[0], plural) == pair[1]), None)


def _inflect(lemma: str, tag: str) -> str:
    forms: tuple[str, ...] = lemminflect.getInflection(lemma, tag=tag)
    return forms[0] if forms else lemma
