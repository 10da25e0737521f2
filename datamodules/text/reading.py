"""Reads plain text into sequences of word ids."""

import re
from collections.abc import Callable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
from tqdm.auto import tqdm
lazy from spacy.lang.en import English

from datamodules.errors import InputError
from datamodules.files import read_lines
from datamodules.sequences import Array, Sequences, TypeTable

Tokenizer = Literal["english", "whitespace"]

MAX_CUT_CHARACTERS = 1000  # between two spaces

_LINES_AT_ONCE = 10_000
_STOPS = (".", "!", "?")
_CLOSERS = (*_STOPS, '"', "''", "\N{RIGHT DOUBLE QUOTATION MARK}", "\N{RIGHT SINGLE QUOTATION MARK}", ")")


def read_text(path: Path, table: TypeTable, tokenizer: Tokenizer) -> tuple[Sequences, Array]:
    """The words of each line that has any, and those lines' numbers."""
    cut = english_tokenizer() if tokenizer == "english" else str.split
    lines = iter(tqdm(read_lines(path), f"Reading {path.name}", unit=" lines", delay=2, leave=False, disable=None))
    blocks = []
    while block := list(islice(lines, _LINES_AT_ONCE)):
        blocks.append(table.split([" ".join(cut(line)) for line in block]))
    if not any(len(block.values) for block in blocks):
        raise InputError.at(path, 1, "the file is empty")
    words = Sequences.join(blocks)
    return Sequences.of_lengths(words.values, words.lengths[words.lengths > 0]), np.flatnonzero(words.lengths) + 1


def cut_sentences(lines: Sequences, types: list[str], max_length: int) -> Sequences:
    """Also ends a sequence after . ! or ? and a closing quote or bracket, and after `max_length` words."""
    stops = np.array([word in _STOPS for word in types])[lines.values]
    closers = np.array([word in _CLOSERS for word in types])[lines.values]
    stopped = stops.copy()
    stopped[1:] |= stops[:-1] & closers[1:] & (lines.positions()[1:] > 0)
    stopped[:-1] &= ~(stops[:-1] & closers[1:])
    sentences = Sequences(lines.values, np.union1d(lines.offsets, np.flatnonzero(stopped) + 1))
    starts = np.flatnonzero(sentences.positions() % max_length == 0)
    return Sequences(lines.values, np.append(starts, len(lines.values)))


@cache
def english_tokenizer(at_hyphens: bool = True) -> Callable[[str], list[str]]:
    """spaCy's rule-based English tokenizer, which needs no model. Without `at_hyphens` it cuts a word's ends only."""
    tokenizer: Any = English().tokenizer
    if not at_hyphens:
        tokenizer.infix_finditer = None
    keep_long_runs_whole(tokenizer)
    tokenizer.add_special_case("<unk>", [{"ORTH": "<unk>"}])
    return lambda line: [token.text for token in tokenizer(" ".join(line.split()))]


def keep_long_runs_whole(tokenizer: Any) -> None:
    """spaCy takes marks off a word's ends one by one, in a time that grows with the square of their number."""
    if getattr(tokenizer, "token_match", True) is None:  # a pipeline's own rule stays
        tokenizer.token_match = re.compile(f".{{{MAX_CUT_CHARACTERS + 1}}}").match
