"""The constructed corpus: English sentences from a weighted grammar, with gold labels."""

from datamodules.constructed.corpus import generate
from datamodules.constructed.export import linzen_table, to_brackets, to_conllu
from datamodules.constructed.sentence import Sentence

__all__ = ["Sentence", "generate", "linzen_table", "to_brackets", "to_conllu"]
