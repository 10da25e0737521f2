"""An LSTM or GRU language model trained elsewhere, in the layout of PyTorch's word_language_model example."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn

from datamodules.agreement.corpus import PENN_TAGS
from datamodules.errors import InputError
from datamodules.files import read_lines
from datamodules.vocabulary import PAD, SPECIALS, START, Vocabulary
from lightning_sva.networks.recurrent import RecurrentNetwork
from lightning_sva.networks.weights import load_tensors

_CLASSES = {*PENN_TAGS, "N", "NUM", "UNK"}  # these stand for words in text that is otherwise in lower case
_CELLS = {4: "lstm", 3: "gru"}  # by blocks of rows in a weight


def load_word_language_model(weights: Path, word_list: Path) -> tuple[RecurrentNetwork, nn.Linear, Vocabulary]:
    """The same function as this project's network, output layer and vocabulary. <eos> starts a sentence."""
    state, words = _read_state(weights), [word for line in read_lines(word_list) if (word := line.strip())]
    if len(words) != len(state["encoder.weight"]):
        sizes = f"{len(words):,} words, one to a line, but {weights} has {len(state['encoder.weight']):,}"
        raise InputError(f"{word_list} lists {sizes}")
    rows = {word: row for row, word in enumerate(words)}
    if len(rows) < len(words):
        repeated = next(word for row, word in enumerate(words) if rows[word] != row)
        raise InputError(f"{word_list} lists the word {repeated!r} twice")
    if missing := [word for word in ("<unk>", "<eos>") if word not in rows]:
        raise InputError(f"{word_list} lacks the word {missing[0]}")
    specials = [rows["<unk>"], rows["<unk>"], rows["<eos>"], rows["<eos>"]]
    others = [row for row in range(len(words)) if row not in specials]
    lowercase = not any(word != word.lower() for word in words if word not in _CLASSES and word[0] != "<")
    vocabulary = Vocabulary((*SPECIALS, *(words[row] for row in others)), (), lowercase, "whitespace")
    try:
        network, head = _convert(state, specials + others)
    except (KeyError, RuntimeError, IndexError, ZeroDivisionError) as error:
        raise InputError(f"{weights}: this is no one-directional LSTM or GRU of that layout ({error})") from None
    return network.eval(), head, vocabulary


def _read_state(path: Path) -> dict[str, Tensor]:
    state = load_tensors(
        path,
        f"{path} is damaged, or holds a whole pickled model, which is unsafe to load. "
        "Where it was trained, save its weights alone: torch.save(model.state_dict(), path)",
    )
    if not isinstance(state, dict) or not isinstance(state.get("encoder.weight"), Tensor):
        raise InputError(f"{path}: expected a state dict with encoder.weight, rnn.weight_ih_l0, ... and decoder.weight")
    return state


def _convert(state: dict[str, Tensor], order: list[int]) -> tuple[RecurrentNetwork, nn.Linear]:
    state, width = dict(state), state["rnn.weight_hh_l0"].shape[1]
    layers, cell = (
        sum(key.startswith("rnn.weight_hh") for key in state),
        _CELLS[len(state["rnn.weight_hh_l0"]) // width],
    )
    own = {"embedding.weight": state.pop("encoder.weight")[order]}
    for layer in range(layers):
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        input_weight, state_weight, bias, state_bias = (state.pop(f"rnn.{name}_l{layer}").float() for name in names)
        found = {"input_weight": input_weight, "state_weight": state_weight, "bias": bias + state_bias}
        if cell == "gru":  # the candidate's second bias lies inside the reset gate
            found["bias"][2 * width :], found["candidate_bias"] = bias[2 * width :], state_bias[2 * width :]
        own |= {f"forward_cells.{layer}.{name}": value for name, value in found.items()}
    output = {"weight": state.pop("decoder.weight")[order], "bias": state.pop("decoder.bias")[order]}
    output["bias"][[PAD, START]] = -math.inf  # copies of other rows, which must take no probability
    if state:
        raise KeyError(f"unexpected {next(iter(state))}")
    with torch.random.fork_rng([]):
        embedding_width = own["embedding.weight"].shape[1]
        network = RecurrentNetwork(cell=cell, embedding_width=embedding_width, hidden_width=width, layers=layers)
        network.build(len(order))
        head = nn.Linear(width, len(order))
    network.load_state_dict(own)
    head.load_state_dict(output)
    return network, head
