"""From anything that names or is a model to its scorer, or to its word vectors."""

import copy
import os
import re
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

import torch

from datamodules.errors import InputError, require_at_least, require_one_of
from datamodules.files import sha256
from lightning_sva.networks import Network, RecurrentNetwork
from lightning_sva.networks.huggingface import Pretrained, load_pretrained, load_transformer
from lightning_sva.networks.word_language_model import load_word_language_model
from lightning_sva.networks.word_vectors import NetworkVectors, Pooling, PretrainedVectors
from lightning_sva.runs.processes.devices import find_device
from lightning_sva.scoring.scorers import word_level
from lightning_sva.scoring.scorers.base import ModelScorer, PlainScorer, Scorer
from lightning_sva.scoring.scorers.pretrained import pretrained_scorer
from probes.protocols import WordEncoder
lazy from lightning_sva.components import describe, foreign_classes, rebuild
lazy from lightning_sva.runs.checkpoints import find_checkpoint, load_model

Place = str | os.PathLike[str]

_WEIGHTS = (".pt", ".pth", ".bin")
_WORD_LIST = "vocab.txt"
_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")
_BY_TASK: dict[str, Callable[..., ModelScorer]] = {
    "lm": word_level.WordLanguageModelScorer,
    "mlm": word_level.WordMaskedScorer,
    "grammaticality": word_level.GrammaticalityScorer,
    "number": word_level.NumberScorer,
    "inflection": word_level.InflectionScorer,
}


def load_scorer(
    model: Any,
    *,
    tokenizer: Any = None,
    vocabulary: Place | None = None,
    device: str = "auto",
    batch_tokens: int | None = None,
    trust: Collection[str] = (),
    trust_remote_code: bool = False,
) -> ModelScorer:
    """A model, ready to be given to `evaluate` or `score` any number of times.

    Args:
        model: a run folder, a checkpoint, a Hugging Face name or folder, or a word-level state dict's file; a model
            from `load_model` or from transformers; any object with the `Scorer` protocol; or an earlier result of this
            function, which keeps its own options.
        tokenizer: that of a transformers model that is given as an object. Such a model stays on its device.
        vocabulary: the word list of a state dict; by default vocab.txt beside it.
        device: a torch device; "auto" takes a CUDA GPU if there is one.
        batch_tokens: the most tokens in one pass through the network. It bounds memory, and changes no result.
        trust: classes from outside this project that a checkpoint may import.
        trust_remote_code: run code that comes with a Hugging Face model.
    """
    require_at_least(1, batch_tokens=batch_tokens)
    if isinstance(model, ModelScorer):
        return model
    if isinstance(model, Scorer):
        return PlainScorer(model)
    if tokenizer is not None:
        return pretrained_scorer(Pretrained(model, tokenizer), batch_tokens)
    place = find_device(device)
    if name := _transformer_name(model):
        return pretrained_scorer(load_pretrained(name, device=place, trust_remote_code=trust_remote_code), batch_tokens)
    scorer: ModelScorer
    if files := _state_dict_files(model, vocabulary):
        network, head, words = load_word_language_model(*files)
        scorer = word_level.WordLanguageModelScorer(network.to(place), head.to(place), words, None, batch_tokens)
        scorer.facts |= _state_dict_facts(*files)
        return scorer
    own, facts = _own(model, place, trust, "log_probabilities", "load_scorer")
    if own.task not in _BY_TASK:
        raise InputError(f"a {type(own).__name__} does not judge sentences; look at it with sva test or sva probe")
    scorer = _BY_TASK[own.task](own.network, own.head, own.vocabulary, own.record, batch_tokens)
    scorer.facts |= facts
    return scorer


def load_encoder(
    model: Any,
    *,
    tokenizer: Any = None,
    vocabulary: Place | None = None,
    pooling: Pooling = "mean",
    device: str = "auto",
    trust: Collection[str] = (),
    trust_remote_code: bool = False,
) -> WordEncoder:
    """A model as the probes see it. The arguments are those of `load_scorer`, but for these:

    Args:
        model: may also be any object with the `WordEncoder` protocol, which stays on its device.
        pooling: a word of several pieces gets their "mean" vector, or that of the "first" or the "last".
    """
    require_one_of(Pooling, pooling=pooling)
    if isinstance(model, WordEncoder):
        return model
    if tokenizer is not None:
        return PretrainedVectors(model, tokenizer, pooling)
    place = find_device(device)
    if name := _transformer_name(model):
        loaded = load_transformer(name, device=place, trust_remote_code=trust_remote_code, with_head=False)
        return PretrainedVectors(*loaded, pooling)
    network: Any
    own = None
    if files := _state_dict_files(model, vocabulary):
        network, _, words = load_word_language_model(*files)
        facts, reads_end = _state_dict_facts(*files), True
    else:
        own, facts = _own(model, place, trust, "word_vectors", "load_encoder")
        network, words, reads_end = own.network, own.vocabulary, own.task not in ("number", "inflection")
    settings = describe(network)
    if isinstance(network, RecurrentNetwork):
        network.expect(0)  # a treebank is too short to repay compiling
    fresh = partial(rebuild, settings, foreign_classes(settings))  # they have been let in already
    encoder = NetworkVectors(network.to(place), words, settings, fresh, reads_end)
    encoder.facts |= facts
    if own is not None:
        encoder.sentence_keys = own.record.sentence_keys
    return encoder


def untrained_network(network: Network, seed: int) -> Network:
    """The same network with new weights, on the same device and in evaluation mode."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        twin: Network = rebuild(settings := describe(network), foreign_classes(settings))  # they are let in already
        twin.build(network.embedding.num_embeddings)
    return twin.to(network.embedding.weight.device).eval()


def _own(
    model: Any, device: torch.device, trust: Collection[str], method: str, loader: str
) -> tuple[Any, dict[str, Any]]:
    """A private copy of one of this project's models, and what the provenance keeps of it."""
    if isinstance(model, str | os.PathLike):
        path = find_checkpoint(model)
        name, own, facts = str(path), load_model(path, trust=trust), {"sha256": sha256(path)}
    elif hasattr(model, "record"):
        name, own, facts = "the model", copy.deepcopy(model), {}
    else:
        raise InputError(
            f"a model is a name or a path, a trained model of this project, an object with a method {method}, "
            f"or {loader}(model, tokenizer=tokenizer) for one from transformers"
        )
    if own.nouns_only:
        raise InputError(f"{name} was trained on nouns alone, so it cannot read whole sentences")
    if own.vocabulary.pieces or not getattr(own, "reads_by_word", True):
        raise InputError(f"{name} has no vector for each word, and can only be tested on pairs of source and target")
    return own.to(device).eval(), {"at_chance": bool(own.history.at_chance), **facts}


def _transformer_name(model: Any) -> str | None:
    if not isinstance(model, str | os.PathLike):
        return None
    path = Path(model).expanduser()
    if (path / "config.json").is_file():
        return os.fspath(path)
    return os.fspath(model) if not path.exists() and _is_hub_name(model) else None


def _state_dict_files(model: Any, vocabulary: Place | None) -> tuple[Path, Path] | None:
    """The weights and the word list."""
    if not isinstance(model, str | os.PathLike) or not (weights := _state_dict_in(Path(model).expanduser())):
        return None
    word_list = Path(vocabulary).expanduser() if vocabulary else weights.with_name(_WORD_LIST)
    if not word_list.is_file():
        raise InputError(f"{weights} needs its word list, but {word_list} is missing; name it with --vocabulary")
    return weights, word_list


def _state_dict_facts(weights: Path, word_list: Path) -> dict[str, Any]:
    return {"sha256": sha256(weights), "vocabulary_sha256": sha256(word_list)}


def _is_hub_name(model: str | os.PathLike[str]) -> bool:
    """A mistyped path is not sent to the hub."""
    if not isinstance(model, str) or not _HUB_NAME.fullmatch(model) or model.endswith((".ckpt", *_WEIGHTS)):
        return False
    return not Path(model.partition("/")[0]).exists() and not model.startswith("runs/")


def _state_dict_in(path: Path) -> Path | None:
    if not path.is_dir():
        return path if path.suffix.lower() in _WEIGHTS and path.exists() else None
    found = [] if any(path.glob("*.ckpt")) else [file for file in path.iterdir() if file.suffix.lower() in _WEIGHTS]
    if len(found) > 1:
        raise InputError(f"{path} holds {len(found)} files of weights; name one")
    return found[0] if found else None
