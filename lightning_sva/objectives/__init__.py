"""One LightningModule per objective. Each takes its network as an argument."""

from lightning_sva.objectives.base import Objective
from lightning_sva.objectives.classifiers import GrammaticalityClassifier, NumberPredictor, VerbInflector
from lightning_sva.objectives.language_model import LanguageModel

__all__ = ["GrammaticalityClassifier", "LanguageModel", "NumberPredictor", "Objective", "VerbInflector"]
