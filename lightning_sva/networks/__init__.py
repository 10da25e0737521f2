"""Plain `nn.Module`s: recurrent cells, the networks built from them, and a Transformer."""

from lightning_sva.networks.base import Network
from lightning_sva.networks.cells import CELLS, Cell
from lightning_sva.networks.recurrent import RecurrentNetwork
from lightning_sva.networks.transformer import TransformerNetwork
from lightning_sva.networks.two_stacks import TwoStackNetwork

__all__ = ["CELLS", "Cell", "Network", "RecurrentNetwork", "TransformerNetwork", "TwoStackNetwork"]
