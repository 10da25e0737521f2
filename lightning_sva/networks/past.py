"""The cache of a decoder."""

from collections.abc import Sequence

import torch
from torch import Tensor


class Past:
    """What a decoder's parts keep between steps, in the order in which they ask. Each tensor leads with the batch."""

    def __init__(self, earlier: Sequence[Tensor] = ()) -> None:
        self.earlier, self.kept = earlier, list[Tensor]()

    def joined(self, new: Tensor, dim: int = 1, reach: int | None = None) -> Tensor:
        """`new` after its earlier steps along `dim`; after the last `reach` of them, if that is given."""
        if self.earlier:
            before = self.earlier[len(self.kept)]
            first = 0 if reach is None else max(0, before.shape[dim] - reach)
            new = torch.cat([before.narrow(dim, first, before.shape[dim] - first), new], dim)
        self.kept.append(new)
        return new

    def places(self, words: Tensor) -> Tensor:
        """Where `words` (batch, time) stand in their sentences, (time,)."""
        end = self.joined(words).shape[1]
        return torch.arange(end - words.shape[1], end, device=words.device)
