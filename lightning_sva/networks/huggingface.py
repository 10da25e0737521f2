"""The adapter for Hugging Face's causal and masked language models."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from datamodules.errors import InputError
from lightning_sva.networks.products import FastProducts

MAX_TOKENS = 8192  # in one sentence, for models that state no limit

_OWN_KERNELS = ("eager", "sdpa", "flex_attention", "batched_mm", "grouped_mm")  # any other may be fetched from the hub


class Pretrained:
    """A language model and its tokenizer. The model is put in evaluation mode.

    Attributes:
        masked: whether it fills in masked tokens, rather than predicting the next one.
        max_tokens: the longest input that it takes.
    """

    def __init__(self, model: Any, tokenizer: Any) -> None:
        require_offsets(model, tokenizer)
        self.model, self.tokenizer, self.masked = model.eval(), tokenizer, _is_masked(model.config)
        if model.get_output_embeddings() is None:
            raise InputError(f"{model.name_or_path}: this model has no language-model head")
        self.max_tokens = longest_input(model, tokenizer)

    @torch.inference_mode()
    def logits(self, ids: Tensor, wanted: Tensor, depths: Tensor | None = None) -> Tensor:
        """The logits (n, vocabulary) at the n places of `ids` (batch, time) where `wanted` is true.

        Args:
            depths: makes each row a tree in depth-first order: a token has this position, and sees its ancestors.
        """
        ids, wanted = ids.to(self.model.device), wanted.to(self.model.device)
        arguments: dict[str, Any] = {"attention_mask": torch.ones_like(ids)}
        if depths is not None:
            depths = depths.to(ids.device)
            arguments = {"position_ids": depths, "attention_mask": _ancestor_mask(depths, self.model.dtype)}
        if not self.masked:
            arguments["use_cache"] = False

        def select(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...] | None:
            return (inputs[0][wanted][None], *inputs[1:]) if inputs and inputs[0].shape[:2] == wanted.shape else None

        with self.model.get_output_embeddings().register_forward_pre_hook(select), FastProducts():
            logits: Tensor = self.model(input_ids=ids, **arguments).logits
        # A few architectures use the output layer's weights without calling it.
        return (logits[wanted] if logits.shape[:2] == wanted.shape else logits[0]).float()


def require_offsets(model: Any, tokenizer: Any) -> None:
    if not tokenizer.is_fast:
        raise InputError(f"{model.name_or_path}: its tokenizer gives no character offsets, so words cannot be found")


def longest_input(model: Any, tokenizer: Any) -> int:
    """In tokens."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or MAX_TOKENS
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is not None:  # RoBERTa's positions start after that index
        positions -= table.padding_idx + 1  # type: ignore[union-attr]
    return int(min(MAX_TOKENS, tokenizer.model_max_length, positions if positions > 0 else MAX_TOKENS))


def load_pretrained(name: str, *, device: torch.device, trust_remote_code: bool = False) -> Pretrained:
    """A language model, ready for scoring. See `load_transformer`."""
    return Pretrained(*load_transformer(name, device=device, trust_remote_code=trust_remote_code, with_head=True))


def load_transformer(name: str, *, device: torch.device, trust_remote_code: bool, with_head: bool) -> tuple[Any, Any]:
    """A model from the hub or from a folder, in float32, and its tokenizer. Its own code runs only if asked."""
    transformers = import_transformers(f"{name} is no run folder or checkpoint", trust_remote_code)
    options: dict[str, Any] = {"trust_remote_code": trust_remote_code}
    try:
        with _quiet(transformers.logging):
            config = transformers.AutoConfig.from_pretrained(name, **options)
            if not trust_remote_code:
                _require_own_kernels(transformers, name)
            kind = transformers.AutoModel
            if with_head:
                kind = transformers.AutoModelForMaskedLM if _is_masked(config) else transformers.AutoModelForCausalLM
            model, loaded = kind.from_pretrained(name, dtype=torch.float32, output_loading_info=True, **options)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    except InputError:
        raise
    except Exception as error:  # the hub, the weights' formats and the tokenizers each have their own kinds
        if "trust_remote_code" in str(error):
            raise InputError(f"{name} brings code of its own. If you trust it, add --trust-remote-code") from None
        raise InputError(
            f"{name} is no run folder or checkpoint, and no Hugging Face language model: {_cause(error)}"
        ) from error
    if missing := sorted(key for key in loaded["missing_keys"] if with_head or not key.startswith("pooler.")):
        raise InputError(f"{name} is no trained language model: it lacks weights, such as {missing[0]}")
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)):  # what transformers makes of missing files
        raise InputError(f"{name}: the tokenizer's files are missing; save the tokenizer beside the model")
    for parent in list(model.modules()):
        for child_name, child in parent.named_children():
            if type(child).__name__ == "NewGELUActivation":  # the same function in one kernel instead of eight
                setattr(parent, child_name, nn.GELU("tanh"))
    return model.to(device), tokenizer


def load_part(name: str, kind: str) -> Any:
    """What the class `kind` of transformers loads for a model: its config, its tokenizer, or all its weights."""
    transformers = import_transformers(f"{name} needs transformers")
    options = {} if kind.startswith("Auto") else {"dtype": torch.float32, "output_loading_info": True}
    try:
        with _quiet(transformers.logging):
            if options:
                _require_own_kernels(transformers, name)
            found = getattr(transformers, kind).from_pretrained(name, trust_remote_code=False, **options)
    except InputError:
        raise
    except Exception as error:  # as above
        raise InputError(f"{name} is no Hugging Face model: {_cause(error)}") from error
    if options and (missing := sorted(found[1]["missing_keys"])):
        raise InputError(f"{name} lacks weights, such as {missing[0]}")
    return found[0] if options else found


def import_transformers(why: str, trust_remote_code: bool = False) -> Any:
    """The package, set to send and fetch nothing but the models' files."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # or the hub is asked to convert old weights
    if not trust_remote_code:
        os.environ.setdefault("USE_HUB_KERNELS", "NO")  # some architectures would fetch compiled code
    try:
        import transformers
    except ImportError:
        raise InputError(f"{why}. For Hugging Face models: pip install 'lightning-sva[hf]'") from None
    return transformers


def _require_own_kernels(transformers: Any, name: str) -> None:
    """A config can name a repository of kernels, which transformers loads whatever `trust_remote_code` says."""
    for kernel in _kernels(transformers.PreTrainedConfig.get_config_dict(name)[0]):
        if kernel not in _OWN_KERNELS:
            raise InputError(f"{name} asks for the code of {kernel}. If you trust it, add --trust-remote-code")


def _kernels(config: Any, is_kernel: bool = False) -> Iterator[Any]:
    if isinstance(config, dict):
        for key, value in config.items():
            yield from _kernels(value, is_kernel or key in ("attn_implementation", "experts_implementation"))
    elif is_kernel and config is not None:
        yield config


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:400]


def _is_masked(config: Any) -> bool:
    from transformers import MODEL_FOR_MASKED_LM_MAPPING

    if getattr(config, "is_encoder_decoder", False):
        raise InputError(f"{config.name_or_path} is an encoder-decoder model; only causal and masked ones are scored")
    if any(name.endswith("ForMaskedLM") for name in config.architectures or []):
        return not getattr(config, "is_decoder", False)
    decodes = getattr(config, "is_decoder", False) or getattr(config, "causal", False)
    return type(config) in MODEL_FOR_MASKED_LM_MAPPING and not decodes


def _ancestor_mask(depths: Tensor, dtype: torch.dtype) -> Tensor:
    """An additive mask (batch, 1, time, time). A token is visible until a later one is no deeper than itself."""
    places = torch.arange(depths.shape[1], device=depths.device)
    closed = ((places[:, None] > places) & (depths[:, :, None] <= depths[:, None, :])).cummax(1).values
    hidden = closed | (places[:, None] < places)
    return torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, torch.finfo(dtype).min)[:, None]


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Hides the report on unused weights, such as BERT's pooler. Missing ones are checked above."""
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not os.isatty(2):
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
