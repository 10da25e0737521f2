"""The attention encoder-decoder of Kirov & Cotterell 2018."""

import math
from typing import Any

from torch import Tensor

from datamodules.batches import Batch
from lightning_sva.objectives.history import Selection
from lightning_sva.objectives.past_tense.base import PastTenseModel, Ranked
from lightning_sva.objectives.translator import Translator


class PastTenseTranslator(PastTenseModel, Translator):
    """A `Translator` from a stem's symbols to its past tense's. A form's score is its probability."""

    needs_phonemes = False

    def __init__(
        self,
        *,
        decoder_width: int = 100,
        beam_width: int = 12,
        length_penalty: float = 0.0,
        select_by: Selection = "accuracy",
        **options: Any,
    ) -> None:
        super().__init__(
            decoder_width=decoder_width,
            beam_width=beam_width,
            length_penalty=length_penalty,
            select_by=select_by,
            **options,
        )

    def ranked(self, batch: Batch) -> list[Ranked]:
        return [[(form, math.exp(logp)) for form, logp in each] for each in self.search(batch.words, batch.lengths)]

    def assess(self, batch: Batch) -> dict[str, Tensor]:
        return self.forced(batch)
