"""The one place where a file of weights is opened."""

import pickle
from pathlib import Path
from typing import Any

import torch

from datamodules.errors import InputError


def load_tensors(path: Path, refusal: str) -> Any:
    """Tensors and plain data only. For a damaged file, or one with other objects, `refusal` is the error."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, ValueError:
        raise InputError(refusal) from None
