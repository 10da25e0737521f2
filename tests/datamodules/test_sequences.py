"""Flat arrays against plain lists."""

from collections import Counter

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from datamodules.batches import Examples, Loader
from datamodules.overlap import recognize, remember
from datamodules.sequences import Sequences, TypeTable, word_codes
from datamodules.splits import split_by_key
from datamodules.vocabulary import SPECIALS, Vocabulary

LISTS = st.lists(st.lists(st.integers(1, 9), max_size=6), min_size=1, max_size=12)


def flat(lists):
    return Sequences.of_lengths(np.array([x for each in lists for x in each], int), np.array(list(map(len, lists))))


def nested(sequences):
    return [each.tolist() for each in np.split(sequences.values, sequences.offsets[1:-1])]


@given(LISTS, st.data())
def test_operations_match_lists(lists, data):
    sequences = flat(lists)
    rows = data.draw(st.lists(st.integers(0, len(lists) - 1), min_size=1))
    assert nested(sequences.take(np.array(rows))) == [lists[row] for row in rows]
    assert nested(sequences.prefixes(sequences.lengths // 2)) == [each[: len(each) // 2] for each in lists]
    assert nested(sequences.keep(sequences.values > 4)) == [[x for x in each if x > 4] for each in lists]
    assert nested(sequences.framed(-1, -2)) == [[-1, *each, -2] for each in lists]
    assert sequences.sums(sequences.values).tolist() == list(map(sum, lists))
    longest = max(len(lists[row]) for row in rows)
    padded = [[-1, *lists[row]] + [0] * (longest - len(lists[row])) for row in rows]
    assert sequences.framed(-1, None).padded(np.array(rows), 0).tolist() == padded


@given(LISTS)
def test_keys_are_equal_just_where_sequences_are(lists):
    keys = flat(lists).keys(word_codes("0123456789")).tolist()
    assert len(set(keys)) == len(set(map(tuple, lists))) == len(set(zip(keys, map(tuple, lists), strict=True)))


@given(st.lists(st.text(" \t\nab\xe9\xa0", max_size=12), min_size=1))
def test_lines_split_at_ascii_spaces(lines):
    table = TypeTable()
    found = [[table.types[index] for index in each] for each in nested(table.split(lines))]
    assert found == [[word.decode() for word in line.encode().split()] for line in lines]


def test_the_keys_that_checkpoints_store_never_change():
    def mix(x):  # SplitMix64's finaliser on Python's integers
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        return x ^ x >> 31

    vocabulary = Vocabulary((*SPECIALS, "a", "b", "NN"), ("NN",))
    expected = (
        sum(mix((mix(5000 * x) + place * 0x9E3779B97F4A7C15) % 2**64) for place, x in enumerate([5, 1, 4])) % 2**64
    )
    assert remember(flat([[5, 6, 4], [5, 1, 4]]), vocabulary).view(np.uint64).tolist() == [expected]


def test_a_long_sentence_is_recognized_though_another_corpus_hides_its_rarer_words():
    vocabulary = Vocabulary((*SPECIALS, *("w" * length for length in range(1, 900))))
    sentence = [4, 700, 5, 6, 300, 7, 8, 9, 10, 11, 12, 13]
    hidden, changed = [1 if word > 100 else word for word in sentence], [*sentence[:-1], 14]
    remembered = remember(flat([sentence, sentence[:3]]), vocabulary)
    found = recognize(flat([sentence, hidden, changed, sentence[:3], hidden[:3]]), vocabulary, remembered)
    assert found.tolist() == [True, True, False, True, False]


def test_splits_have_their_shares_and_ignore_the_files_order():
    keys = word_codes(str(number % 15_000) for number in range(20_000))
    shares = {"test_share": 0.1, "validation_share": 0.05}
    splits, backwards = split_by_key(keys, seed=0, **shares), split_by_key(keys[::-1], seed=0, **shares)
    assert sorted(np.concatenate(list(splits.values()))) == list(range(20_000))
    assert sum(len(set(keys[rows])) for rows in splits.values()) == 15_000
    assert abs(len(splits["test"]) - 2000) < 200 and abs(len(splits["validation"]) - 900) < 150
    assert np.array_equal(keys[splits["train"]], keys[::-1][backwards["train"]])
    assert set(splits["test"]) != set(split_by_key(keys, seed=1, **shares)["test"])


@given(LISTS, st.integers(1, 9), st.sampled_from([1, 2]), st.sampled_from([None, 3]))
def test_an_epoch_holds_each_example_once_and_twins_together(lists, batch_size, group, seed):
    words = flat([[1, *each] for each in lists for _ in range(group)])
    loader = Loader(Examples(words, {"item": np.arange(len(lists)).repeat(group)}, group), batch_size, seed)
    batches = list(loader)
    assert len(batches) == len(loader)
    assert sorted(torch.cat([batch.item for batch in batches]).tolist()) == sorted([*range(len(lists))] * group)
    for batch in batches:
        assert set(Counter(batch.item.tolist()).values()) == {group}
        assert len(batch.item) <= max(batch_size, group)
        assert [row[1:n].tolist() for row, n in zip(batch.words, batch.lengths, strict=True)] == [
            lists[i] for i in batch.item
        ]


def test_order_follows_seed_and_epoch_and_padding_is_slight():
    lengths = np.random.default_rng(0).integers(3, 50, 20_000)
    examples = Examples(Sequences.of_lengths(np.ones(lengths.sum(), int), lengths), {"item": np.arange(20_000)})

    def order(seed, epoch):
        loader = Loader(examples, 64, seed)
        loader.set_epoch(epoch)
        return [batch.item.tolist() for batch in loader]

    assert order(0, 1) == order(0, 1)
    assert not {*map(frozenset, order(0, 1)[:20])} & {*map(frozenset, order(0, 2)[:20] + order(1, 1)[:20])}
    assert sum(batch.words.numel() for batch in Loader(examples, 64, 0)) < 1.01 * lengths.sum()
