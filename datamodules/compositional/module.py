"""The DataModule for compositional generalization."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from datamodules.base import SentenceDataModule
from datamodules.batches import Examples, Task
from datamodules.cache import digest
from datamodules.compositional import sparql
from datamodules.compositional.catalog import Source, find_pairs, is_named
from datamodules.compositional.episodes import Support
from datamodules.compositional.examples import Example, Pairs
from datamodules.compositional.geca import recombined
from datamodules.compositional.holding_out import held_out
from datamodules.compositional.pieces import as_ids
from datamodules.errors import InputError, require_at_least
from datamodules.overlap import SEEN, TrainingRecord
from datamodules.sequences import MAX_WORDS, Array, TypeTable, word_codes
from datamodules.sources import portable
from datamodules.splits import Split, split_by_key
from datamodules.vocabulary import END, START, UNKNOWN, Vocabulary, learn_words

_NO_DEV = (
    "The data's dev part is not used, since it may follow the test distribution. Validation pairs come from train."
)


@dataclass(kw_only=True, eq=False)
class PairDataModule(SentenceDataModule):
    """Sources and their targets, as tokens between spaces. Letter case counts. Validation pairs come from train."""

    path: str = "scan/add-jump"
    """A split's name; a folder with files for train and test; a split of CFQ's archive; or one file, which is split."""
    intermediate: bool = False
    """Train on CFQ's intermediate representation. Outputs are turned back into queries before they are judged."""
    geca_size: int = 0
    """The most pairs that GECA adds to training."""
    geca_share: float = 0.3
    """They are repeated until they are this share of the training rows."""
    primitives: list[str] | None = None
    """For meta-learning: words whose meanings are put before each source, and in training are dealt anew each time."""
    source: str | None = None
    """For predict: a source, or one on each line."""
    validation_size: int | None = 500
    eval_batch_size: int = 1024
    min_count: int = 1

    tasks = ("seq2seq",)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(0, geca_size=self.geca_size, split_seed=self.split_seed)
        if not 0 < self.geca_share <= 0.9:
            raise InputError(f"geca_share must be above 0 and at most 0.9, not {self.geca_share}")
        self.path = self.path if is_named(str(self.path)) else portable(self.path)

    @property
    def files(self) -> list[Path]:
        return [] if self.source is not None else self._found.files

    @cached_property
    def hashes(self) -> dict[str, str]:
        return {} if self.source is not None else self._found.hashes

    @property
    def split_id(self) -> str:
        return digest(super().split_id, self.train_size, self.validation_size)

    @property
    def notices(self) -> list[str]:
        if self.source is not None:
            return []
        notices = [_NO_DEV] * ("dev" in self._pairs.parts)
        if self.geca_size and self.record.split_id == self.split_id:
            remade = len({each[:2] for each in self.added} & {each[:2] for each in self._shown("test")})
            counts = f"{len(self.added):,} pairs to training; {remade:,} of them happen to be test pairs"
            notices.append(f"On {Path(self.path).name}, GECA added {counts}.")
        return notices

    def pairs(self, split: Split) -> list[Example]:
        """As the data has them, with any repeats, and without GECA's."""
        if not (found := self._parts["test" if split == "predict" else split]):
            raise InputError(f"{self.path}: the {split} split is empty: there are too few distinct sources")
        return found

    @cached_property
    def added(self) -> list[Example]:
        """What GECA makes of the training pairs. It never reads a test pair, but it may well arrive at one."""
        if not self.geca_size:
            return []
        kept_out = {each.source for each in self.pairs("validation")}
        return recombined(self._shown("train"), self.geca_size, np.random.default_rng(self.split_seed), kept_out)

    def learn_vocabulary(self, task: Task) -> tuple[Vocabulary, TrainingRecord]:
        train, sides = self._supported(self._shown("train")), []
        for side in range(2):
            tokens = (table := TypeTable()).split([each[side] for each in train])  # type: ignore[misc]
            sides.append(learn_words(table.types, tokens.values, self.min_count, self.vocabulary_size, False))
        vocabulary = replace(sides[0], outputs=sides[1].words, tokenizer=self._tokenizer)
        keys = np.unique(_keys(self.pairs("train") + self.pairs("validation")))
        return vocabulary, TrainingRecord(self.split_id, len(train), keys, keys[:0])

    def judged(self, items: pd.DataFrame, split: Split) -> pd.DataFrame:
        """An output that is no well-formed intermediate representation stays as it is, and is wrong."""
        items = items.drop(columns=["right", "pairs"], errors="ignore")
        is_formed = items["output"].notna()
        if self.intermediate:
            queries = items["output"].map(sparql.from_intermediate, na_action="ignore").astype("str")
            items["output"], is_formed = queries.fillna(items["output"]), queries.notna()
        if "reference" not in items:
            return items
        commonest = Counter(each.target for each in self._parts["train"] or self.pairs(split)).most_common(1)[0][0]
        is_right = is_formed & (items["output"] == items["reference"]) & ~items.pop("is_unwritable")
        is_right &= ~items["is_cut"].fillna(False).astype(bool) if "is_cut" in items else True
        correct = is_right.astype("boolean").mask(items["skipped"] != "")
        return items.assign(correct=correct, correct_majority=items["reference"] == commonest)

    def _encode(self, split: Split) -> tuple[Examples, pd.DataFrame]:
        """Training pairs are never altered, so no model has met <unk>: one pair may be all that shows a word."""
        if self._tokenizer != self.vocabulary.tokenizer:
            raise InputError(f"this model was trained with {self.vocabulary.tokenizer}")
        pairs = self._typed(split) if self.source is not None else self._shown(split)
        if split == "train" and self.added:
            copies = max(1, round(len(pairs) * self.geca_share / (1 - self.geca_share) / len(self.added)))
            pairs = pairs + self.added * copies
        words = as_ids([each.source for each in self._supported(pairs)], self.vocabulary, is_target=False)
        lengths = words.lengths - 2 * len(self.primitives or ())
        items = pd.DataFrame({"source": [each.source for each in pairs], "words": lengths, "skipped": ""})
        items["unknown_words"] = words.sums(words.values == UNKNOWN)
        if self.source is not None:
            return Examples(words.framed(START, END), {"item": np.arange(len(pairs))}), items
        targets = as_ids([each.target for each in pairs], self.vocabulary, is_target=True)
        if split != "train":
            items.insert(1, "reference", [each.target for each in self.pairs(split)])
            items["reference_length"], items["case"] = items["reference"].str.count(" ") + 1, [e.case for e in pairs]
            items["is_unwritable"] = targets.sums(targets.values == UNKNOWN) > 0
        if split == "test" or (split == "validation" and self.record.split_id != self.split_id):
            items["skipped"] = np.where(np.isin(_keys(pairs), self.record.sentence_keys), SEEN, "")
        kept = np.flatnonzero(items["skipped"] == "")
        sequences = {"target": targets.take(kept).framed(START, END)}
        costs = sequences["target"].lengths
        examples = Examples(words.take(kept).framed(START, END), {"item": kept}, sequences=sequences, costs=costs)
        if split == "train" and self._support:
            examples = self._support.in_episodes(examples, self.vocabulary)
        return examples, items

    def _supported(self, pairs: list[Example]) -> list[Example]:
        return [*map(self._support.before, pairs)] if self._support else pairs

    @cached_property
    def _support(self) -> Support | None:
        return Support.among(self.pairs("train"), self.primitives) if self.primitives else None

    def _typed(self, split: Split) -> list[Example]:
        if split != "predict":
            raise InputError("data.source is for sva predict")
        lines = [tokens for line in str(self.source).splitlines() if (tokens := line.split())]
        if not 0 < max(map(len, lines), default=0) <= MAX_WORDS:
            raise InputError(f"data.source needs from 1 to {MAX_WORDS:,} tokens on a line")
        return [Example(" ".join(tokens), "") for tokens in lines]

    def _shown(self, split: Split) -> list[Example]:
        """With the targets that the model is to write."""
        if not self.intermediate:
            return self.pairs(split)
        shown = []
        for each in self.pairs(split):
            text = sparql.to_intermediate(query) if (query := sparql.parse(each.target)) else ""
            if sparql.from_intermediate(text) != each.target:
                raise InputError(
                    f"data.intermediate needs CFQ's queries, with sorted clauses, not: {each.target[:200]}"
                )
            shown.append(each._replace(target=text))
        return shown

    @property
    def _tokenizer(self) -> str:
        """What a model must be tested with, as its vocabulary keeps it."""
        return f"data.intermediate={str(self.intermediate).lower()} and data.primitives={self.primitives or 'null'}"

    @cached_property
    def _found(self) -> Source:
        return find_pairs(self.path)

    @cached_property
    def _pairs(self) -> Pairs:
        return self._found.read()

    @cached_property
    def _parts(self) -> dict[Split, list[Example]]:
        parts, random = self._pairs.parts, np.random.default_rng(self.split_seed)
        if pool := parts.get("all"):
            rows = split_by_key(
                _keys(pool).view(np.uint64), test_share=self.test_share, validation_share=0, seed=self.split_seed
            )
            parts = {part: [pool[row] for row in np.sort(rows[part])] for part in ("train", "test")}
        tested = np.sort(random.permutation(len(parts["test"]))[: self.test_size])
        size = min(round(self.validation_share * len(parts["train"])), self.validation_size or len(parts["train"]))
        train, validation = held_out(parts["train"], max(1, size), self.train_size, random)
        return {"train": train, "validation": validation, "test": [parts["test"][row] for row in tested]}


def _keys(examples: list[Example]) -> Array:
    return word_codes(each.source for each in examples).view(np.int64)
