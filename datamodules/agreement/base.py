"""From an agreement corpus and its split to a vocabulary, examples and items."""

import zlib
from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from datamodules.agreement.corpus import NO_VALUE, PENN_TAGS, Corpus
from datamodules.agreement.items import describe
from datamodules.agreement.tasks import Encoded, encode, make_examples, needs_both_forms
from datamodules.base import SentenceDataModule
from datamodules.batches import Examples, Task
from datamodules.cache import digest
from datamodules.overlap import SEEN, TrainingRecord, recognize, remember
from datamodules.sequences import Array
from datamodules.splits import Split
from datamodules.vocabulary import SPECIALS, UNKNOWN, Vocabulary, frequent_words, with_unknowns


@dataclass(kw_only=True, eq=False)
class AgreementDataModule(SentenceDataModule):
    """Base of the DataModules whose sentences have a marked verb."""

    @property
    @abstractmethod
    def corpus(self) -> Corpus:
        """All rows."""

    @abstractmethod
    def rows(self, split: Split) -> Array:
        """The numbers of the split's rows in `corpus`; never none."""

    @property
    def split_id(self) -> str:
        return digest(super().split_id, zlib.crc32(self.corpus["key"].tobytes()))  # a new reader may move the split

    def prepare_data(self) -> None:
        len(self.corpus)  # fills the cache

    def learn_vocabulary(self, task: Task) -> tuple[Vocabulary, TrainingRecord]:
        train = self._shown(self.corpus.take(self.rows("train")))
        is_word = np.array([word not in PENN_TAGS for word in train.types])[train.words.values]
        words = frequent_words(train.types, train.words.values[is_word], self.min_count, self.vocabulary_size)
        words += sorted(set(self._protected()) - set(words))
        vocabulary = _shown_vocabulary(task, train, words)
        known = encode(self.corpus.take(np.concatenate([self.rows("train"), self.rows("validation")])), vocabulary)
        keys = (remember(text, vocabulary) for text in (known.words, known.words.prefixes(known.verb)))
        return vocabulary, TrainingRecord(self.split_id, len(train), *keys)

    def test_sample(self, size: int) -> tuple[Examples, str]:
        """Test sentences in their grammatical form, the same whatever the vocabulary, and a name for that sample."""
        rows = self.rows("test")
        corpus = self.corpus.take(np.sort(np.random.default_rng(self.split_seed).permutation(rows)[:size]))
        task: Task = "lm" if self.task == "grammaticality" else self.task  # whole sentences, without twins
        encoded = encode(self._shown(corpus), self.vocabulary)
        if self.task == "grammaticality":
            encoded = replace(encoded, words=encoded.twins()[0])
        return make_examples(task, encoded, np.arange(len(corpus))), digest(corpus["key"].tolist())

    def _shown(self, corpus: Corpus) -> Corpus:
        """The rows as the model gets to see them."""
        return corpus

    def _protected(self) -> list[str]:
        """Words whose counts are set: the vocabulary has them, however rare, and they are never shown as <unk>."""
        return []

    def _seen(self, split: Split, corpus: Corpus) -> Array:
        """Which rows the model has met in training or validation, as they are or as twins."""
        if self.record.split_id == self.split_id:
            return np.zeros(len(corpus), bool)
        words, verb = encode(corpus, self.vocabulary).words, corpus["verb"]
        if not len(self.record.sentence_keys):  # the model was trained on prefixes alone
            return recognize(words.prefixes(verb), self.vocabulary, self.record.prefix_keys)
        twins = words.replaced(verb, self.vocabulary.word_ids(corpus.types)[corpus["foil"]])
        own, twin = (recognize(text, self.vocabulary, self.record.sentence_keys) for text in (words, twins))
        return np.asarray(own | twin)

    def _encode(self, split: Split) -> tuple[Examples, pd.DataFrame]:
        corpus = self.corpus.take(self.rows("test" if split == "predict" else split))
        encoded = encode(self._shown(corpus), self.vocabulary)
        if split == "train":
            return self._training_examples(encoded), pd.DataFrame({"skipped": []})
        skipped = np.full(len(corpus), "", object)
        if needs_both_forms(self.task):
            skipped[(encoded.right == UNKNOWN) | (encoded.wrong == UNKNOWN)] = "verb form not in vocabulary"
        if self.task != "number":
            skipped[corpus["foil"] == NO_VALUE] = "verb has no opposite form"
        if split != "predict":
            skipped[self._seen(split, corpus)] = SEEN
        text = encoded.words if self.task in ("lm", "mlm") else encoded.words.replaced(encoded.verb, encoded.right)
        if not needs_both_forms(self.task):
            text = text.prefixes(encoded.verb + (self.task == "inflection"))
        items = describe(corpus).assign(
            words=text.lengths,
            unknown_words=text.sums(~self.vocabulary.is_word[text.values]),
            skipped=pd.array(skipped, "str"),
        )
        return make_examples(self.task, encoded, np.flatnonzero(skipped == "")), items

    def _training_examples(self, encoded: Encoded) -> Examples:
        words = encoded.words
        from_verb = words.positions() - words.spread(encoded.verb)
        shown = from_verb != 0 if needs_both_forms(self.task) else from_verb < 0  # the verb itself is spared
        ids, protected = words.values.copy(), self.vocabulary.word_ids(self._protected())
        shown &= ~np.isin(ids, protected[protected != UNKNOWN])
        ids[shown] = with_unknowns(ids[shown], self.vocabulary)
        return make_examples(self.task, replace(encoded, words=words.with_values(ids)), np.arange(len(words)))


def _shown_vocabulary(task: Task, train: Corpus, words: list[str]) -> Vocabulary:
    """Those words and tags that the task really shows: an embedding that training never touched is noise."""
    tags = sorted(PENN_TAGS)
    while True:  # dropping one form of a verb hides the other too
        draft = Vocabulary((*SPECIALS, *words, *tags), tuple(tags))
        ids = make_examples(task, encode(train, draft), np.arange(len(train))).words.values
        shown = {draft.words[index] for index in np.flatnonzero(np.bincount(ids))}
        if shown.issuperset(words):
            tags = [tag for tag in tags if tag in shown]
            return Vocabulary((*SPECIALS, *words, *tags), tuple(tags))
        words = [word for word in words if word in shown]
