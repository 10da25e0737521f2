"""The constructed corpus: English sentences from a weighted grammar, with gold labels."""

from datamodules.constructed.corpus import generate
from datamodules.constructed.export import linzen_table, to_conllu
from datamodules.constructed.sentence import Sentence
from datamodules.constructed.version import fingerprint

__all__ = ["Sentence", "fingerprint", "generate", "linzen_table", "to_conllu"]
