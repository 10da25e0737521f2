"""From the harvests of all the text to rows: the vocabulary, one dependency a sentence, and no sentence twice."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from datamodules.agreement.corpus import NOUN_TAGS
from datamodules.agreement.rows import Parsed, linzen_row
from datamodules.files import write_text
from datamodules.inflection import opposite_noun, opposite_verb
from datamodules.mining.dependencies import VERB_TAGS, Harvest
from datamodules.sequences import word_codes

_FORMULA_STARTS = ("=", "+", "-", "@")


def save_harvest(harvest: Harvest, path: Path) -> None:
    write_text(path, json.dumps(vars(harvest)))


@dataclass
class Table:
    """Reads the saved harvests twice, one at a time. It keeps only the words' counts, and a hash for each row.

    Attributes:
        tally: the sentences, and what became of those with a dependency; filled by `rows`.
    """

    harvests: Sequence[Path]
    vocabulary_size: int
    min_attested: int
    seed: int

    def __post_init__(self) -> None:
        self.tally, self._counts = Counter[str](), Counter[str]()

    def rows(self) -> Iterator[dict[str, Any]]:
        vocabulary, seen = self._count_words(), set[int]()
        for path in self.harvests:
            for parts, dependencies in json.loads(path.read_bytes())["found"]:
                sentence = Parsed(*parts)
                key = word_codes([" ".join(sentence.words)]).item()
                if usable := [each for each in dependencies if all(self._is_attested(sentence, at) for at in each)]:
                    subject, verb = usable[word_codes([f"{self.seed} {key}"]).item() % len(usable)]
                    shown = [word if word in vocabulary else tag for word, tag in zip(*parts[:2], strict=True)]
                    fault = "duplicate" if key in seen else _fault(sentence, subject, verb)
                    self.tally[fault or "rows"] += 1
                    if not fault:
                        seen.add(key)
                        yield linzen_row(sentence, subject, verb, shown)

    def _count_words(self) -> set[str]:
        """Returns the vocabulary."""
        for path in self.harvests:
            harvest = json.loads(path.read_bytes())
            self._counts.update(harvest["counts"])
            self.tally["sentences"] += harvest["sentences"] + harvest["too_long"]
            self.tally += Counter({"too long": harvest["too_long"]})
        by_word = Counter[str]()
        for tagged, count in self._counts.items():
            by_word[tagged.rpartition(" ")[0]] += count
        return set(sorted(by_word, key=lambda word: (-by_word[word], word))[: self.vocabulary_size or None])

    def _is_attested(self, sentence: Parsed, place: int) -> bool:
        if not self.min_attested:
            return True
        forms = _both_forms(sentence.words[place], sentence.tags[place])
        return bool(forms) and all(self._counts[form] >= self.min_attested for form in forms)


@cache
def _both_forms(word: str, tag: str) -> tuple[str, ...]:
    tags, opposite = (NOUN_TAGS, opposite_noun) if tag in NOUN_TAGS else (VERB_TAGS, opposite_verb)
    other = opposite(word, plural := tag == tags[1])
    return (f"{word} {tag}", f"{other} {tags[not plural]}") if other else ()


def _fault(sentence: Parsed, subject: int, verb: int) -> str:
    words, tags = sentence.words, sentence.tags
    if subject > verb:
        return "subject after the verb"
    if NOUN_TAGS.index(tags[subject]) != VERB_TAGS.index(tags[verb]):
        return "tags disagree"
    first_noun = next(word for word, tag in zip(words, tags, strict=True) if tag in NOUN_TAGS)
    starts_cells = words[0], first_noun, words[subject], words[verb]  # a spreadsheet would run these, if anything
    return "starts like a formula" * any(word.startswith(_FORMULA_STARTS) for word in starts_cells)
