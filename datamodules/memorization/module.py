"""The DataModule of the memorization task."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from datamodules.base import SentenceDataModule
from datamodules.batches import Examples, Task
from datamodules.cache import cached_arrays, code_version, digest
from datamodules.errors import InputError, require_at_least, require_one_of
from datamodules.files import sha256
from datamodules.memorization.streams import Windows, chunk_size, read_paragraphs, shuffled
from datamodules.mining.reading import Layout, input_files
from datamodules.overlap import TrainingRecord
from datamodules.sequences import MAX_WORDS, Array, Sequences
from datamodules.sources import locate, portable
from datamodules.splits import Split, part_named
from datamodules.text.reading import Tokenizer
from datamodules.vocabulary import END, SPECIALS, UNKNOWN, Vocabulary, frequent_words

MAX_TEST_WORDS = 100_000_000


@dataclass(kw_only=True, eq=False)
class MemorizationDataModule(SentenceDataModule):
    """Sequences of one length, each labelled with its word at `length // 2`, counted from 0 (Liu et al. 2018).

    Training and validation sequences are windows on a text, in which each paragraph ends with </s>. Test sequences are
    uniform draws from the rarest words of the model's vocabulary, so that knowing the language is no help.
    """

    path: str = "wikitext2"
    """A text file or a folder of them. Its end validates, unless the files are named train and valid."""
    setting: str = "language"
    """uniform, unigram, N-gram (shuffled chunks of N words) or language. It is drawn anew for each epoch."""
    length: int = 20
    """Words in a sequence."""
    rare_words: int = 100
    """How many of the rarest words the test draws from."""
    tokenizer: Tokenizer = "english"
    """spaCy's English rules, or "whitespace" for tokenised text. A trained model keeps its own."""
    lowercase: bool = True
    """Put words in lower case. A trained model keeps its own setting."""
    train_size: int | None = None
    """Cap on the windows of one epoch. Each epoch picks its own from the whole text."""
    validation_size: int | None = 2000
    test_size: int | None = 10_000
    """The number of test sequences."""
    vocabulary_size: int | None = 10_000

    tasks = ("recall",)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(2, length=self.length, rare_words=self.rare_words)
        require_one_of(Tokenizer, tokenizer=self.tokenizer)
        if self.length > MAX_WORDS or self._n_tests * self.length > MAX_TEST_WORDS:
            raise InputError(f"length must be at most {MAX_WORDS:,}, and length x test_size {MAX_TEST_WORDS:,}")
        self.path, self._chunk = portable(self.path), chunk_size(self.setting)

    @property
    def files(self) -> list[Path]:
        return list(self._layouts)

    @cached_property
    def hashes(self) -> dict[str, str]:
        """By the path within the folder: WikiExtractor gives many files the same name."""
        root = locate(self.path)
        return {
            file.relative_to(root if root.is_dir() else root.parent).as_posix(): sha256(file) for file in self.files
        }

    def learn_vocabulary(self, task: Task) -> tuple[Vocabulary, TrainingRecord]:
        text = self._read(self.tokenizer, self.lowercase)
        train = self._paragraphs(text, "train")
        words = frequent_words(text["types"], train.values, self.min_count, self.vocabulary_size)
        windows, none = len(train.values) + len(train) - self.length + 1, np.zeros(0, np.int64)
        record = TrainingRecord(self.split_id, min(windows, self.train_size or windows), none, none)
        return Vocabulary((*SPECIALS, *words), (), self.lowercase, self.tokenizer), record

    def rare_sequences(self, count: int, draw: int = 0) -> Examples:
        """Draw 0 is the test set."""
        size = len(self.vocabulary)
        if size - len(SPECIALS) < self.rare_words:
            words = f"{size - len(SPECIALS)} words that occur {self.min_count} times or more"
            raise InputError(f"{self.path}: the vocabulary has {words}, but rare_words is {self.rare_words}")
        random = np.random.default_rng([self.split_seed, draw])
        stream = random.integers(size - self.rare_words, size, count * self.length, np.int32)
        return self._labelled(Windows.on(stream, np.arange(count) * self.length, self.length))

    def _encode(self, split: Split) -> tuple[Examples, pd.DataFrame]:
        if split in ("test", "predict"):
            examples = self.rare_sequences(self._n_tests)
        else:
            self.rare_sequences(1)  # refuses too small a vocabulary before training does
            draw = partial(self._drawn, self._stream(split), self._cap(split))
            examples = replace(draw(np.random.default_rng(self.split_seed)), redraw=draw)
        if split == "train":
            return examples, pd.DataFrame(index=range(len(examples.words)))
        windows, unknown = examples.words, np.append(0, np.cumsum(examples.words.values == UNKNOWN))
        columns = {
            "word": pd.array(np.array(self.vocabulary.words, object)[examples.columns["label"]], "str"),
            "words": self.length,
            "unknown_words": unknown[windows.starts + self.length] - unknown[windows.starts],
            "skipped": "",
        }
        return examples, pd.DataFrame(columns)

    @property
    def _n_tests(self) -> int:
        return self.test_size or 100_000

    def _drawn(self, stream: Array, cap: int | None, random: np.random.Generator) -> Examples:
        words = np.array([UNKNOWN, END, *range(len(SPECIALS), len(self.vocabulary))], np.int32)
        count = len(stream) - self.length + 1
        starts = random.choice(count, cap, replace=False) if cap and cap < count else np.arange(count)
        return self._labelled(Windows.on(shuffled(stream, self._chunk, words, random), starts, self.length))

    def _labelled(self, windows: Windows) -> Examples:
        return Examples(windows, {"item": np.arange(len(windows)), "label": windows.at(np.array(self.length // 2))})

    def _stream(self, split: Split) -> Array:
        text = self._read(self.vocabulary.tokenizer, self.vocabulary.lowercase)
        chosen = self._paragraphs(text, split)
        stream = np.insert(self.vocabulary.word_ids(text["types"])[chosen.values], chosen.offsets[1:], END)
        if len(stream) < self.length:
            raise self._empty_split(split, f"its {len(stream)} words do not fill one sequence of {self.length}")
        return stream

    def _paragraphs(self, text: dict[str, Any], split: Split) -> Sequences:
        """In the text's order. A paragraph that training has never validates."""
        whole, parts = Sequences(text["words"], text["offsets"]), [part_named(file.name) for file in self.files]
        named = np.array([part or "" for part in parts])[text["file"]]
        if "train" in parts and "dev" in parts:
            trains, validates = named == "train", named == "dev"
        else:
            trains = whole.starts < (1 - self.validation_share) * len(whole.values)
            validates = ~trains
        validates &= ~np.isin(text["key"], text["key"][trains])
        return whole.take(np.flatnonzero(trains if split == "train" else validates))

    @cached_property
    def _layouts(self) -> dict[Path, Layout]:
        files = input_files([self.path])
        if len(several := [file.name for file in files if part_named(file.name) == "train"]) > 1:
            raise InputError(f"{self.path} has several training files ({', '.join(several[:5])}); keep one, or name it")
        return files

    def _read(self, tokenizer: Any, lowercase: bool) -> dict[str, Any]:
        code = code_version(
            "*files.py", "sequences.py", "text/reading.py", "mining/reading.py", "memorization/streams.py"
        )
        key = digest(
            list(self.hashes.values()), list(self._layouts.values()), tokenizer, lowercase, code, version("spacy")
        )
        return cached_arrays(key, partial(read_paragraphs, list(self._layouts.items()), tokenizer, lowercase))
