"""One layer's vectors as a probe's input."""

import numpy as np
import torch
from torch import Tensor

from datamodules.sequences import Array
from probes.tasks import Items

_SAMPLE = 20_000  # words that give the means and scales
_SMALLEST_SCALE = 0.1  # as a share of the mean one, so that a unit that seldom fires is not blown up


class Features:
    """Reads vectors from disk batch by batch, and standardises each unit by its values on training words.

    Layers differ in scale by orders of magnitude, untrained ones most; a probe's score should not follow that.

    Args:
        vectors: (rows, width).
        rows: the row of each of the treebank's words.
        train_words: places among those words, in random order of sentences.
        centred: also subtract the mean.
    """

    def __init__(
        self, vectors: Array, rows: Array, train_words: Array, device: torch.device, centred: bool = True
    ) -> None:
        self.vectors, self.rows, self.device, self.width = vectors, rows, device, vectors.shape[1]
        chunks = np.array_split(train_words[:_SAMPLE], 20)
        sums = sum(torch.stack([(x := self._read(words).cpu().double()).sum(0), x.square().sum(0)]) for words in chunks)
        mean, square = torch.as_tensor(sums) / len(train_words[:_SAMPLE])
        spread = (square - centred * mean**2).clamp_min(0).sqrt()
        scale = 1 / spread.clamp_min(
            max(_SMALLEST_SCALE * spread.mean().item(), 1e-4 * mean.abs().mean().item(), 1e-30)
        )
        self.scale, self.shift = scale.float().to(device), (-mean * scale * centred).float().to(device)

    def of_words(self, words: Array) -> Tensor:
        """(*words.shape, width)."""
        vectors = self._read(words)
        return torch.addcmul(self.shift, vectors, self.scale, out=vectors)

    def of_items(self, items: Items, dtype: torch.dtype = torch.float32) -> Tensor:
        """A word's vector; or for a child c and a head p, [c; p; c * p]."""
        child = self.of_words(items.words).to(dtype)
        if items.heads is None:
            return child
        head = self.of_words(items.heads).to(dtype)
        return torch.cat([child, head, child * head], dim=1)

    def _read(self, words: Array) -> Tensor:
        return torch.from_numpy(self.vectors.take(self.rows[words], axis=0)).to(self.device)
