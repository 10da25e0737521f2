"""Two one-way stacks of recurrent layers that never meet."""

from typing import Any

from torch import Tensor

from datamodules.errors import InputError
from lightning_sva.networks.recurrent import RecurrentNetwork


class TwoStackNetwork(RecurrentNetwork):
    """A forward and a backward stack over the same embeddings. Each layer is given as the two halves side by side,
    but the first half depends on no later word and the second on no earlier one (Peters et al. 2018).

    Args:
        bidirectional: must stay true.
    """

    def __init__(self, *, bidirectional: bool = True, **options: Any) -> None:
        if not bidirectional:
            raise InputError("a TwoStackNetwork has both directions; for one, use RecurrentNetwork")
        super().__init__(bidirectional=True, **options)

    def _width_passed_up(self) -> int:
        return self.hidden_width

    def _passed_up(self, layer: Tensor) -> tuple[Tensor, Tensor]:
        return layer[:, :, : self.hidden_width], layer[:, :, self.hidden_width :]
