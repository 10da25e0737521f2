"""Finds the subject-verb dependencies of a parsed sentence, in UD's relations or in those of spaCy's English."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from datamodules.agreement.corpus import NOUN_TAGS
from datamodules.agreement.rows import Parsed
from datamodules.inflection import PLURAL_TAG, SINGULAR_TAG

VERB_TAGS = (SINGULAR_TAG, PLURAL_TAG)

_SUBJECTS = ("nsubj", "nsubjpass", "nsubj:pass", "nsubj:outer")
_AUXILIARIES = ("aux", "auxpass", "aux:pass")
_MARKUP = re.compile(r"formula_\d|[<>{}|]")
_FEWEST_WORDS = 2


@dataclass(frozen=True)
class Rules:
    """Which sentences and dependencies count. See `mine`."""

    max_words: int = 50
    auxiliaries: bool = True

    def admits(self, words: Sequence[str]) -> bool:
        return _FEWEST_WORDS <= len(words) <= self.max_words and not _MARKUP.search(" ".join(words))

    def dependencies(self, sentence: Parsed) -> list[tuple[int, int]]:
        """The places, from 0, of each common noun that is a subject, and of its present-tense agreeing word."""
        found = []
        for subject, (tag, relation) in enumerate(zip(sentence.tags, sentence.relations, strict=True)):
            if tag in NOUN_TAGS and relation in _SUBJECTS and sentence.heads[subject]:
                verb = _agreeing_word(sentence, subject)
                is_main = sentence.relations[verb] not in _AUXILIARIES
                if sentence.tags[verb] in VERB_TAGS and (is_main or self.auxiliaries):
                    found.append((subject, verb))
        return found


@dataclass
class Harvest:
    """What some of the text has yielded.

    Attributes:
        sentences: those that were tagged, which the `too_long` ones are not.
        counts: of each word with its tag, parted by a space.
        found: the sentences that have a dependency, in lower case, with those.
    """

    sentences: int = 0
    too_long: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    found: list[tuple[Parsed, list[tuple[int, int]]]] = field(default_factory=list)

    def count(self, words: Sequence[str], tags: Sequence[str]) -> None:
        self.sentences += 1
        self.counts.update(map(" ".join, zip(map(str.lower, words), tags, strict=True)))

    def search(self, sentence: Parsed, rules: Rules) -> None:
        if rules.admits(sentence.words) and (dependencies := rules.dependencies(sentence)):
            self.found.append((sentence._replace(words=[word.lower() for word in sentence.words]), dependencies))

    @classmethod
    def of(cls, sentences: Iterable[Parsed], rules: Rules) -> Harvest:
        harvest = cls()
        for sentence in sentences:
            if len(sentence.words) > rules.max_words:
                harvest.too_long += 1
            else:
                harvest.count(sentence.words, sentence.tags)
                harvest.search(sentence, rules)
        return harvest


def could_agree(tags: Sequence[str]) -> bool:
    """Whether a common noun comes before a present-tense verb of its number, without which no parse gives a row."""
    return any(
        noun in tags and verb in tags[tags.index(noun) :] for noun, verb in zip(NOUN_TAGS, VERB_TAGS, strict=True)
    )


def _agreeing_word(sentence: Parsed, subject: int) -> int:
    """The first auxiliary or copula of the subject's clause, or else its head.

    In "the point is that dogs are barking", UD hangs both subjects on one head; each takes the helper after it.
    """
    head = sentence.heads[subject]
    children = [place for place, own in enumerate(sentence.heads) if own == head]
    helpers = [place for place in children if sentence.relations[place] in (*_AUXILIARIES, "cop")]
    if any(place < subject and sentence.relations[place].endswith(":outer") for place in children):
        helpers = [place for place in helpers if place > subject]
    return helpers[0] if helpers else head - 1
