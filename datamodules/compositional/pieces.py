"""Tokens as a model's ids: one for each token, or those of its pieces."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
lazy from tokenizers import Tokenizer

from datamodules.errors import InputError
from datamodules.sequences import Sequences, TypeTable
from datamodules.vocabulary import SPECIALS, WORD_START, Vocabulary


def in_pieces(vocabulary: Vocabulary, tokenizer: str) -> Vocabulary:
    """All the tokenizer's pieces, for both sides. A token that they cannot spell, such as {, becomes a piece too."""
    known = _parsed(tokenizer).get_vocab()
    tokens = [*vocabulary.words[len(SPECIALS) :], *vocabulary.outputs[len(SPECIALS) :]]
    needed = [piece for token in tokens for piece in _pieces(token, tokenizer)]
    pieces = tuple(dict.fromkeys([*SPECIALS, *sorted(known, key=known.get), *needed]))
    return replace(vocabulary, words=pieces, outputs=pieces, pieces=tokenizer)


def as_ids(texts: Sequence[str], vocabulary: Vocabulary, is_target: bool) -> Sequences:
    table = TypeTable()
    tokens, side = table.split(texts), vocabulary.output_words if is_target else vocabulary
    if not vocabulary.pieces:
        return tokens.with_values(side.word_ids(table.types)[tokens.values])
    by_type = [side.word_ids(_pieces(token, vocabulary.pieces)) for token in table.types]
    by_token = Sequences.of_lengths(np.concatenate(by_type), np.array([*map(len, by_type)])).take(tokens.values)
    return Sequences(by_token.values, by_token.offsets[tokens.offsets])


def _pieces(token: str, tokenizer: str) -> list[str]:
    parsed = _parsed(tokenizer)
    pieces = [parsed.id_to_token(each) for each in parsed.encode(token, add_special_tokens=False).ids]
    return pieces if "".join(pieces) == WORD_START + token else [WORD_START + token]


@lru_cache(1)
def _parsed(tokenizer: str) -> Any:
    try:
        return Tokenizer.from_str(tokenizer)
    except Exception as error:  # it raises no narrower kind
        raise InputError(f"the model's tokenizer is damaged: {error}") from None
