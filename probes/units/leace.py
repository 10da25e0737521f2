"""concept-erasure's eraser. That package decorates with `torch.jit.script`, which torch has dropped."""

from unittest import mock

import torch

with mock.patch.object(torch.jit, "script", lambda function: function, create=True):
    from concept_erasure import LeaceEraser

__all__ = ["LeaceEraser"]
