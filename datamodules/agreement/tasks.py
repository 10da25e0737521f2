"""Turns rows of an agreement corpus into the examples of each task (Linzen et al. 2016, Table 1)."""

from dataclasses import dataclass

import numpy as np

from datamodules.agreement.corpus import NO_VALUE, PENN_TAGS, Corpus
from datamodules.batches import Examples, Task
from datamodules.inflection import PLURAL_TAG, SINGULAR_TAG
from datamodules.sequences import Array, Sequences
from datamodules.vocabulary import END, START, UNKNOWN, Vocabulary


@dataclass(frozen=True)
class Encoded:
    """Rows in a model's vocabulary.

    Attributes:
        verb: each marked verb's position.
        right: the id of its form in the sentence, and `wrong` that of the other. Both are tags if the model
            lacks either form, so that knowing a form is no clue; `UNKNOWN` if it lacks the tags too.
    """

    words: Sequences
    verb: Array
    plural: Array
    right: Array
    wrong: Array

    def twins(self) -> tuple[Sequences, Sequences]:
        """Each sentence with the right verb form, and with the wrong one."""
        return self.words.replaced(self.verb, self.right), self.words.replaced(self.verb, self.wrong)


def encode(corpus: Corpus, vocabulary: Vocabulary) -> Encoded:
    """An unknown word becomes its tag if the corpus gives one and the model knows it, and else <unk>."""
    is_tag = np.array([word in PENN_TAGS for word in corpus.types])
    word_ids = np.where(is_tag, UNKNOWN, vocabulary.word_ids(corpus.types))
    ids = np.where(is_tag, vocabulary.tag_ids(corpus.types), word_ids)[corpus.words.values]
    ids = np.where(ids == UNKNOWN, vocabulary.tag_ids(corpus.tag_types)[corpus.tags.values], ids)

    plural, tags = corpus["plural"], vocabulary.tag_ids([SINGULAR_TAG, PLURAL_TAG])
    right = word_ids[corpus.words.at(corpus["verb"])]
    wrong = np.where(corpus["foil"] == NO_VALUE, UNKNOWN, word_ids[corpus["foil"]])
    both_known = (right != UNKNOWN) & (wrong != UNKNOWN)
    return Encoded(
        words=corpus.words.with_values(ids),
        verb=corpus["verb"],
        plural=plural,
        right=np.where(both_known, right, tags[plural]),
        wrong=np.where(both_known, wrong, tags[1 - plural]),
    )


def needs_both_forms(task: Task) -> bool:
    return task in ("lm", "mlm", "grammaticality")


def make_examples(task: Task, rows: Encoded, items: Array) -> Examples:
    """The examples for the rows numbered `items`."""
    verb, plural = rows.verb[items], rows.plural[items]
    columns = {"item": items, "label": plural, "plural": plural}
    if task == "number":
        return Examples(rows.words.take(items, verb).framed(START, None), columns)
    if task == "inflection":
        singular = np.where(plural, rows.wrong[items], rows.right[items])
        words = rows.words.take(items, verb + 1).replaced(verb, singular)
        return Examples(words.framed(START, None), columns)
    if task in ("lm", "mlm"):
        columns |= {"label": rows.right[items], "foil": rows.wrong[items], "position": verb}
        return Examples(rows.words.take(items).framed(START, END), columns)
    pairs = np.column_stack([items, items + len(rows.words)]).ravel()
    columns = {"item": items.repeat(2), "label": np.tile([1, 0], len(items)), "plural": plural.repeat(2)}
    return Examples(Sequences.join(rows.twins()).take(pairs).framed(START, END), columns, group=2)
