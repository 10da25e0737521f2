"""Plain `nn.Module`s: recurrent cells, the networks built from them, Transformers and encoder-decoders."""

from lightning_sva.networks.base import Network
from lightning_sva.networks.cells import CELLS, Cell
from lightning_sva.networks.recurrent import RecurrentNetwork
from lightning_sva.networks.seq2seq.additive import AdditiveAttentionNetwork
from lightning_sva.networks.seq2seq.base import EncoderDecoder
from lightning_sva.networks.seq2seq.convolutional import ConvolutionalNetwork
from lightning_sva.networks.seq2seq.equivariant import EquivariantNetwork
from lightning_sva.networks.seq2seq.evolved import EvolvedTransformer
from lightning_sva.networks.seq2seq.meta import MetaNetwork
from lightning_sva.networks.seq2seq.separated import CGPSNetwork, SyntacticAttentionNetwork
from lightning_sva.networks.seq2seq.shuffle_exchange import ShuffleExchangeNetwork
from lightning_sva.networks.seq2seq.t5 import T5Network
from lightning_sva.networks.seq2seq.transformer import Seq2SeqTransformer
from lightning_sva.networks.transformer import TransformerNetwork
from lightning_sva.networks.two_stacks import TwoStackNetwork

__all__ = [
    "CELLS",
    "AdditiveAttentionNetwork",
    "CGPSNetwork",
    "Cell",
    "ConvolutionalNetwork",
    "EncoderDecoder",
    "EquivariantNetwork",
    "EvolvedTransformer",
    "MetaNetwork",
    "Network",
    "RecurrentNetwork",
    "Seq2SeqTransformer",
    "ShuffleExchangeNetwork",
    "SyntacticAttentionNetwork",
    "T5Network",
    "TransformerNetwork",
    "TwoStackNetwork",
]
