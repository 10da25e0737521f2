"""An approximation of MacWhinney & Leinbach's (1991) network; its description is not checked against the paper."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from datamodules.batches import Batch
from datamodules.errors import require_at_least
from datamodules.verbs.alphabets import PHONEMES, VOWELS
from datamodules.verbs.forms import TAGS
from datamodules.vocabulary import PAD
from lightning_sva.networks.past_tense.features import PhonemeFeatures
from lightning_sva.networks.past_tense.slots import RHYME, last_rhyme, slotted, template
from lightning_sva.objectives.history import Selection
from lightning_sva.objectives.past_tense.base import PastTenseModel, Ranked, unframed

_COPY = 6.0  # the log odds with which each output starts out as a copy of its input


class SlotModel(PastTenseModel):
    """Phonemes' features in slots, with the last rhyme again and the wanted form, pass through two hidden layers and
    through one copy connection for each output. Each output slot is read as its likeliest phoneme, or as empty.

    Args:
        syllables: of the template. A form that does not fit is cut off, and so is wrong.
        hidden_width: units in each hidden layer.
    """

    fillers: Tensor

    def __init__(
        self,
        *,
        syllables: int = 6,
        hidden_width: int = 200,
        learning_rate: float = 0.005,
        weight_decay: float = 0.0,
        select_by: Selection = "accuracy",
    ) -> None:
        super().__init__(
            network=PhonemeFeatures(), learning_rate=learning_rate, weight_decay=weight_decay, select_by=select_by
        )
        require_at_least(1, syllables=syllables, hidden_width=hidden_width)
        self.syllables, self.hidden_width, self.slots = syllables, hidden_width, template(syllables)

    def build_head(self) -> None:
        assert isinstance(self.network, PhonemeFeatures)
        words, width, hidden = self.vocabulary.words, self.network.output_width, self.hidden_width
        self.network.describe(words)
        self.kinds = "".join("V" if word in VOWELS else "C" if word in PHONEMES else "-" for word in words)
        inputs, outputs = len(self.slots + RHYME) * width + len(TAGS), len(self.slots) * width
        layers = nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, outputs)
        self.layers, self.copy = nn.Sequential(*layers), nn.Parameter(torch.full((len(self.slots), width), _COPY))
        fillers = [[kind == slot or index == PAD for index, kind in enumerate(self.kinds)] for slot in self.slots]
        self.register_buffer("fillers", torch.tensor(fillers), persistent=False)  # (slots, vocabulary)

    def forward(self, words: Tensor) -> Tensor:
        """The log odds of each output feature, (batch, slots, features)."""
        stems = self._without_tags(words)
        ids = [slotted(stem, kinds, self.slots)[0] + last_rhyme(stem, kinds) for stem, kinds in stems]
        features = self.network.embedding(torch.tensor(ids, device=words.device))
        tags = words[:, 1:2] == len(self.vocabulary.outputs) + torch.arange(len(TAGS), device=words.device)
        changes: Tensor = self.layers(torch.cat([features.flatten(1), tags], dim=1)).view(len(words), *self.copy.shape)
        return changes.addcmul(self.copy, features[:, : len(self.slots)] - 0.5)

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        return -self._log_likelihoods(self(batch.words), self._targets(batch)[0]).sum(), len(batch.item)

    def assess(self, batch: Batch) -> dict[str, Tensor]:
        logits, (targets, fits) = self(batch.words), self._targets(batch)
        right = (self._decoded(logits) == targets).all(1) & fits
        return {"logp": self._log_likelihoods(logits, targets).double(), "right": right}

    def ranked(self, batch: Batch) -> list[Ranked]:
        """The network has one answer."""
        ids = self._decoded(logits := self(batch.words))
        return [[pair] for pair in zip(unframed(ids), self._log_likelihoods(logits, ids).exp().tolist(), strict=True)]

    def _decoded(self, logits: Tensor) -> Tensor:
        return (logits @ self.network.embedding.weight.T).masked_fill(~self.fillers, -torch.inf).argmax(2)

    def _log_likelihoods(self, logits: Tensor, ids: Tensor) -> Tensor:
        return -F.binary_cross_entropy_with_logits(logits, self.network.embedding(ids), reduction="none").sum((1, 2))

    def _targets(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Their ids (batch, slots), and whether each fits."""
        assert batch.target is not None
        ids, fits = zip(*(slotted(*form, self.slots) for form in self._without_tags(batch.target)), strict=True)
        return torch.tensor(ids, device=self.device), torch.tensor(fits, device=self.device)

    def _without_tags(self, ids: Tensor) -> list[tuple[list[int], str]]:
        """Each row's phonemes, and their kinds."""
        forms = [[symbol for symbol in row if self.kinds[symbol] != "-"] for row in ids.tolist()]
        return [(form, "".join(self.kinds[symbol] for symbol in form)) for form in forms]
