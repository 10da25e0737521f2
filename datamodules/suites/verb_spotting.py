"""Whether the word in which two sentences differ is a verb in its two numbers. "books/book" may also be a noun."""

from functools import cache

lazy import lemminflect

from datamodules.inflection import is_plural_in_pair

_DETERMINERS = "a an the this these those my your his her its our their every no some many several"
_BEFORE_NOUNS = "that each all both few most one two three of in on at to for with by from about near and or 's"
_BEFORE_VERBS = "i you he she it we they who often always never sometimes usually also still"


def target_is_plural(before: str, form: str, other: str, *, vouched: bool = False) -> bool | None:
    """The number of the verb `form`; None unless it is surely an English verb, and `other` its other number.

    Args:
        before: the words before it.
        vouched: whether the suite's targets are known to be verbs, wherever they are not plainly something else.
    """
    if (plural := is_plural_in_pair(form, other)) is None:
        return None
    singular, (earlier, last) = (other if plural else form).lower(), ["", "", *before.lower().split()][-2:]
    if singular.endswith(("n't", "n\u2019t")) or (
        _classes(singular) & {"VERB", "AUX"} and "NOUN" not in _classes(singular)
    ):
        return plural
    if not last or last in _DETERMINERS.split():
        return None
    return plural if vouched or ("VERB" in _classes(singular) and _ends_a_subject(earlier, last)) else None


def _ends_a_subject(earlier: str, last: str) -> bool:
    if last in _BEFORE_VERBS.split() or _classes(last) == {"ADV"}:
        return True
    if last in _BEFORE_NOUNS.split() or not last.isalpha() or "ADJ" in _classes(last) or last.endswith(("ed", "ing")):
        return False
    if "VERB" in _classes(last):  # "the guards", but not "she guards"
        return "NOUN" in _classes(last) and (earlier in _DETERMINERS.split() or _classes(earlier) == {"ADJ"})
    return "NOUN" in _classes(last) or (not _classes(last) and not earlier)  # the latter is a name


@cache
def _classes(word: str) -> frozenset[str]:
    """The parts of speech that lemminflect's lexicon gives a word."""
    return frozenset(lemminflect.getAllLemmas(word))
