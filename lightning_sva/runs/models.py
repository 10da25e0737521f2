"""From anything that names or is a model to its scorer."""

import copy
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import torch

from datamodules.errors import InputError, require_at_least
from datamodules.files import sha256
from lightning_sva.networks.huggingface import Pretrained, load_pretrained
from lightning_sva.networks.word_language_model import load_word_language_model
from lightning_sva.scoring.scorers import word_level
from lightning_sva.scoring.scorers.base import ModelScorer, PlainScorer, Scorer
from lightning_sva.scoring.scorers.pretrained import pretrained_scorer

_WEIGHTS = (".pt", ".pth", ".bin")
_WORD_LIST = "vocab.txt"
_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")
_BY_TASK: dict[str, Callable[..., ModelScorer]] = {
    "lm": word_level.WordLanguageModelScorer,
    "grammaticality": word_level.GrammaticalityScorer,
    "number": word_level.NumberScorer,
    "inflection": word_level.InflectionScorer,
}


def load_scorer(
    model: Any,
    *,
    tokenizer: Any = None,
    vocabulary: str | os.PathLike[str] | None = None,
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
    place = _device(device)
    if not isinstance(model, str | os.PathLike):
        return _own(copy.deepcopy(model) if hasattr(model, "record") else None, place, batch_tokens)
    path = Path(model).expanduser()
    if (path / "config.json").is_file() or (not path.exists() and _is_hub_name(model)):
        name = os.fspath(path if path.exists() else model)
        return pretrained_scorer(load_pretrained(name, device=place, trust_remote_code=trust_remote_code), batch_tokens)
    if weights := _state_dict_in(path):
        word_list = Path(vocabulary).expanduser() if vocabulary else weights.with_name(_WORD_LIST)
        if not word_list.is_file():
            raise InputError(f"{weights} needs its word list, but {word_list} is missing; name it with --vocabulary")
        network, head, words = load_word_language_model(weights, word_list)
        scorer = word_level.WordLanguageModelScorer(network.to(place), head.to(place), words, None, batch_tokens)
        scorer.facts |= {"sha256": sha256(weights), "vocabulary_sha256": sha256(word_list)}
        return scorer
    return _from_checkpoint(path, place, batch_tokens, trust)


def _from_checkpoint(path: Path, device: torch.device, batch_tokens: int | None, trust: Collection[str]) -> ModelScorer:
    from lightning_sva.objectives import state  # these import Lightning, which other models need not wait for
    from lightning_sva.runs.checkpoints import find_checkpoint, read_checkpoint, restore

    checkpoint = read_checkpoint(path := find_checkpoint(path))
    if state.entry_of(checkpoint)["data"]["init_args"].get("nouns_only"):
        raise InputError(f"{path} was trained on nouns alone, and a suite's sentences have no tags to find those by")
    scorer = _own(restore(checkpoint, trust), device, batch_tokens)
    scorer.facts["sha256"] = sha256(path)
    return scorer


def _own(model: Any, device: torch.device, batch_tokens: int | None) -> ModelScorer:
    if getattr(model, "task", None) not in _BY_TASK:
        raise InputError(
            "a model is a name or a path, a trained model of this project, an object with a method log_probabilities, "
            "or load_scorer(model, tokenizer=tokenizer) for one from transformers"
        )
    model.to(device).eval()
    scorer = _BY_TASK[model.task](model.network, model.head, model.vocabulary, model.record, batch_tokens)
    scorer.facts["at_chance"] = bool(model.history.at_chance)
    return scorer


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


def _device(name: str) -> torch.device:
    try:
        device = torch.device(("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name)
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"the device {name} cannot be used: {str(error).splitlines()[0]}") from None
    return device
