import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from datamodules.sequences import Sequences
from lightning_sva.scoring.contrasts import target_spans
from lightning_sva.scoring.scorers.forest import Forest

lists = st.lists(st.lists(st.sampled_from([0, 1, 300]), min_size=1, max_size=6), min_size=1, max_size=25)


def grow(rows, size):
    return Forest.of(Sequences.of_lengths(np.concatenate(rows), np.array([len(row) for row in rows])), size)


@given(lists, st.integers(0, 40))
def test_every_value_has_a_node_whose_path_spells_its_prefix(rows, size):
    forest = grow(rows, size)
    nodes, tree_of = iter(forest.node_of), forest.trees.owners()
    for row in rows:
        for end in range(1, len(row) + 1):
            path = [next(nodes)]
            while forest.depth[path[0]]:
                path.insert(0, forest.parent[path[0]])
            assert forest.trees.values[path].tolist() == row[:end] and len(set(tree_of[path])) == 1
    assert forest.trees.lengths.max() <= max(size, *map(len, rows))
    for padded in (False, True):
        batches = list(forest.batches(10, padded=padded))
        assert sorted(node for batch in batches for node in batch[batch >= 0]) == list(range(len(forest.depth)))
        assert all(batch.size <= 10 or len(batch) == 1 for batch in batches)


@given(lists)
def test_nothing_that_can_be_shared_is_repeated(rows):
    assert len(grow(rows, 1000).depth) == len({tuple(row[: end + 1]) for row in rows for end in range(len(row))})
    assert len(grow(rows, 0).trees) == len({*map(tuple, rows)})


def test_targets():
    cases = {
        ("The dog barks.", "The dog bark."): (" barks", " bark"),
        ("He isn't here", "He aren't here"): (" isn't", " aren't"),
        ("No dogs ever", "The dogs ever"): ("No", "The"),
        ('a "cat" is', 'a "cats" is'): ("cat", "cats"),
        ("a b c", "a c b"): ("", ""),
        ("a b", "a b c"): ("", ""),
        ("a b c", "a x y"): ("", ""),
    }
    for pair, expected in cases.items():
        spans = target_spans([pair[0]], [pair[1]])[0]
        assert tuple(text[start:end] for text, (start, end) in zip(pair, spans, strict=True)) == expected
