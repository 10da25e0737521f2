"""One LightningModule per objective. Each takes its network as an argument."""

from lightning_sva.objectives.annotators import DependencyParser, RoleLabeller
from lightning_sva.objectives.base import Objective
from lightning_sva.objectives.classifiers import GrammaticalityClassifier, NumberPredictor, VerbInflector
from lightning_sva.objectives.language_model import LanguageModel
from lightning_sva.objectives.masked import MaskedLanguageModel
from lightning_sva.objectives.past_tense.associator import PatternAssociator
from lightning_sva.objectives.past_tense.encoder_decoder import PastTenseTranslator
from lightning_sva.objectives.past_tense.slot_model import SlotModel
from lightning_sva.objectives.recall import Recaller
from lightning_sva.objectives.seq2seq import Seq2Seq
from lightning_sva.objectives.symbolic.lane import Lane
from lightning_sva.objectives.symbolic.synthesis import RuleSynthesizer
from lightning_sva.objectives.translator import Translator
from lightning_sva.objectives.two_way import TwoWayLanguageModel

__all__ = [
    "DependencyParser",
    "GrammaticalityClassifier",
    "Lane",
    "LanguageModel",
    "MaskedLanguageModel",
    "NumberPredictor",
    "Objective",
    "PastTenseTranslator",
    "PatternAssociator",
    "Recaller",
    "RoleLabeller",
    "RuleSynthesizer",
    "Seq2Seq",
    "SlotModel",
    "Translator",
    "TwoWayLanguageModel",
    "VerbInflector",
]
