"""One subject-verb dependency of a parsed sentence, in the 18 columns of Linzen, Dupoux & Goldberg 2016."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from datamodules.agreement.corpus import NOUN_TAGS

LINZEN_COLUMNS = (
    "sentence orig_sentence pos_sentence subj verb subj_pos has_rel has_nsubj verb_pos subj_index verb_index "  # noqa: SIM905
    "n_intervening last_intervening n_diff_intervening distance max_depth all_nouns nouns_up_to_verb".split()
)

_RELATIVE_CLAUSES = {"acl:relcl", "relcl", "rcmod"}  # in UD, in spaCy's English, in Stanford's


class Parsed(NamedTuple):
    """A sentence with Penn tags. `heads` count from 1, and the root's is 0."""

    words: Sequence[str]
    tags: Sequence[str]
    heads: Sequence[int]
    relations: Sequence[str]


def linzen_row(sentence: Parsed, subject: int, verb: int, shown: Sequence[str] | None = None) -> dict[str, Any]:
    """`subject` and `verb` count from 0. `shown` are the words with the rare ones replaced, if any are."""
    words, tags, shown = sentence.words, sentence.tags, shown or sentence.words
    nouns = [place for place, tag in enumerate(tags) if tag in NOUN_TAGS]
    intervening = [place for place in nouns if subject < place < verb]
    relations = sentence.relations[subject + 2 : verb]  # Linzen's script does not inspect the word after the subject
    return {
        "sentence": " ".join(shown),
        "orig_sentence": " ".join(words),
        "pos_sentence": " ".join(tags),
        "subj": words[subject],
        "verb": words[verb],
        "subj_pos": tags[subject],
        "has_rel": not _RELATIVE_CLAUSES.isdisjoint(relations),
        "has_nsubj": "nsubj" in relations,
        "verb_pos": tags[verb],
        "subj_index": subject + 1,
        "verb_index": verb + 1,
        "n_intervening": len(intervening),
        "last_intervening": tags[intervening[-1]] if intervening else "na",
        "n_diff_intervening": sum(tags[place] != tags[subject] for place in intervening),
        "distance": verb - subject,
        "max_depth": max((_noun_depth(sentence, place, subject) for place in intervening), default=0),
        "all_nouns": " ".join([shown[place] for place in nouns]),
        "nouns_up_to_verb": " ".join([shown[place] for place in nouns if place < verb]),
    }


def _noun_depth(sentence: Parsed, place: int, subject: int) -> int:
    """The common nouns on the arcs from a word up to the subject; 0 if they lead elsewhere. A conjunct adds none."""
    depth = 0
    while place not in (subject, -1):
        depth += sentence.tags[place] in NOUN_TAGS and sentence.relations[place] != "conj"
        place = sentence.heads[place] - 1
    return depth * (place == subject)
