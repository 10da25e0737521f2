"""The pattern associator of Rumelhart & McClelland 1985."""

from functools import cached_property
from itertools import chain
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from datamodules.batches import Batch
from datamodules.errors import InputError, require_at_least, require_one_of, require_share
from datamodules.sequences import Array
from datamodules.verbs.forms import PAST, SUFFIXES, with_suffix
from datamodules.verbs.module import VerbDataModule
from lightning_sva.networks.past_tense.features import PhonemeFeatures
from lightning_sva.networks.past_tense.perceptron import perceptron_pass
from lightning_sva.networks.past_tense.wickel import UNITS, Wickelcode, response_strengths, wickelphones
from lightning_sva.objectives.past_tense.base import PastTenseModel, Ranked, unframed

Blurred = Literal["input", "both"]

RESPONSES = ("correct", "unchanged", "stem_ed", "past_ed")

_PATTERNS = (np.arange(2 ** len(RESPONSES)) >> np.arange(len(RESPONSES))[:, None]) & 1  # the responses that have a unit


class PatternAssociator(PastTenseModel):
    """One layer of stochastic units from the stem's Wickelfeatures to the past tense's, trained by the perceptron rule
    after each verb. Evaluation takes each unit's probability in place of a draw. The last weights are the model.

    Args:
        temperature: of the units.
        blur: the chance of each neighbouring Wickelfeature; 0 for none.
        blurred: the "input" alone, or "both" it and the target.
        candidates: how many forms compete in free generation.

    Attributes:
        course: after each epoch, (training verbs, 5): the share of right units, and each of `RESPONSES`.
    """

    is_staged = True
    adjustable = ("candidates",)
    salt: Tensor
    attested: Tensor

    def __init__(
        self, *, temperature: float = 200.0, blur: float = 0.9, blurred: Blurred = "input", candidates: int = 10
    ) -> None:
        super().__init__(network=PhonemeFeatures(), learning_rate=1.0, schedule="constant", select_by="last")
        require_at_least(1, temperature=temperature, candidates=candidates)
        require_share(blur=blur)
        require_one_of(Blurred, blurred=blurred)
        self.temperature, self.blur, self.blurred, self.candidates = temperature, blur, blurred, candidates
        self.course: list[Tensor] = []

    def build_head(self) -> None:
        assert isinstance(self.network, PhonemeFeatures)
        self.network.describe(self.vocabulary.words)
        self.weights = nn.Parameter(torch.zeros(len(UNITS) + 1, len(UNITS)))  # the last row is minus the thresholds
        self.register_buffer("salt", torch.randint(2**62, ()))
        self.register_buffer("attested", torch.zeros((len(self.vocabulary),) * 3, dtype=torch.bool))

    @property
    def code(self) -> Wickelcode:
        return Wickelcode(self.network.embedding.weight.cpu().numpy(), self.blur, int(self.salt))

    def require_suitable(self, data: VerbDataModule) -> None:
        super().require_suitable(data)
        if data.forms != PAST:
            raise InputError("the PatternAssociator learns past tenses alone, so data.forms must be past")

    def get_extra_state(self) -> Tensor:
        return torch.stack(self.course) if self.course else torch.zeros(0)

    def set_extra_state(self, state: Tensor) -> None:
        self.course = list(state.cpu())

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD([self.weights], lr=1.0)

    def configure_gradient_clipping(self, *_: Any, **__: Any) -> None:
        """The rule's changes are applied as they are."""

    def on_train_start(self) -> None:
        if (
            self.trainer.world_size > 1
            or self.trainer.accumulate_grad_batches > 1
            or self.trainer.precision != "32-true"
        ):
            raise InputError("the PatternAssociator learns verb by verb, on one device and in full precision")
        super().on_train_start()
        for form in (form for forms in self._training_forms for form in forms):
            self.attested[*torch.tensor(wickelphones(form)).T] = True

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        """A function whose gradient is minus the rule's change. Its value is the loss of the verbs before that."""
        assert batch.label is not None
        random = np.random.default_rng([int(self.salt), self.global_step])
        rows = random.permutation(np.sort(batch.item[batch.label <= self.current_epoch].cpu().numpy()))
        (inputs, targets), weights = (each[rows] for each in self._training_codes), self.weights.detach().cpu().numpy()
        change = torch.from_numpy(perceptron_pass(weights, inputs, targets, self.temperature, random)).to(self.device)
        loss = -_log_likelihoods(self._net(inputs), targets).sum()
        return (change * (self.weights.detach() - self.weights)).sum() + float(loss), len(rows)

    def loss_divisor(self, n_predictions: int) -> float:
        return 1.0

    def on_train_batch_end(self, *_: object) -> None:
        super().on_train_batch_end()
        if self.trainer.is_last_batch or self.trainer.should_stop:  # before validation, which saves the model
            self._extend_course()

    def _extend_course(self) -> None:
        (inputs, targets), (patterns, contains, twins) = self._training_codes, self._rivals
        output = self._net(inputs).sigmoid().numpy()
        masses = np.bincount(patterns.ravel(), output.ravel(), len(inputs) * _PATTERNS.shape[1]).reshape(
            len(inputs), -1
        )
        strengths = np.take_along_axis(response_strengths(masses, contains), twins, axis=1)
        strengths[:, -1] *= twins[:, -1] == len(RESPONSES) - 1  # "hitted" counts as stem + ed alone
        found = torch.from_numpy(np.column_stack([_share_right(output, targets), strengths])).float()
        self.course[self.current_epoch :] = [found]

    def further_curves(self) -> dict[str, float]:
        return {}  # see `course`

    def assess(self, batch: Batch) -> dict[str, Tensor]:
        assert batch.target is not None
        net, targets = (
            self._net(self._inputs(unframed(batch.words))).double(),
            self.code.encode(unframed(batch.target), self.blurred == "both"),
        )
        found = {
            "logp": _log_likelihoods(net, targets),
            "right": ((net > 0).numpy() == targets).all(1),
            "features_right": _share_right(net.sigmoid().numpy(), targets),
        }
        return {name: torch.from_numpy(values).to(self.device) for name, values in found.items()}

    def ranked(self, batch: Batch) -> list[Ranked]:
        """Forms are built from the training verbs' Wickelphones, the stem's own, and those that a suffix gives it."""
        stems, code, found = unframed(batch.words), self.code, list[Ranked]()
        suffixes = [self._ids(suffix) for suffix in SUFFIXES if set(suffix) <= set(self.vocabulary.words)]
        for stem, output in zip(stems, self._outputs(stems), strict=True):
            allowed = self.attested.cpu().numpy().copy()
            for suffix in ([], *suffixes):
                allowed[*wickelphones(stem + suffix).T] = True
            forms = code.candidates(output, stem, [*chain(*suffixes)], allowed, self.candidates) or [tuple(stem)]
            strengths = response_strengths(output[None], code.encode(forms)[None], free=True)[0].tolist()
            found.append(sorted(zip(forms, strengths, strict=True), key=lambda each: -each[1]))
        return found

    def weigh(self, batch: Batch) -> Tensor:
        """Each form's response strength against its rivals."""
        assert batch.target is not None
        outputs, contains = self._outputs(unframed(batch.words)), self.code.encode(unframed(batch.target))
        strengths, items = np.zeros(len(outputs)), batch.item.cpu().numpy()
        for rows in (np.flatnonzero(items == item) for item in np.unique(items)):
            strengths[rows] = response_strengths(outputs[rows[:1]], contains[None, rows])[0]
        return torch.from_numpy(strengths)

    def _inputs(self, stems: list[list[int]]) -> Array:
        return np.column_stack([self.code.encode(stems, blurred=True), np.ones(len(stems))]).astype(np.float32)

    def _net(self, inputs: Array) -> Tensor:
        """Net inputs over the temperature."""
        return torch.from_numpy(inputs) @ self.weights.detach().cpu() / self.temperature

    def _outputs(self, stems: list[list[int]]) -> Array:
        return self._net(self._inputs(stems)).double().sigmoid().numpy()

    def _ids(self, form: tuple[str, ...]) -> list[int]:
        return list(self.vocabulary.word_ids(form).tolist())

    @cached_property
    def _training_forms(self) -> tuple[list[list[int]], list[list[int]]]:
        assert isinstance(self.data, VerbDataModule)
        verbs = [each.verb for each in self.data.verbs("train")]
        return [self._ids(verb.stem) for verb in verbs], [self._ids(verb.form) for verb in verbs]

    @cached_property
    def _training_codes(self) -> tuple[Array, Array]:
        stems, pasts = self._training_forms
        return self._inputs(stems), self.code.encode(pasts, self.blurred == "both").astype(np.float32)

    @cached_property
    def _rivals(self) -> tuple[Array, Array, Array]:
        """Units that the same responses have compete as one. For each training verb: each unit's pattern, numbered
        through all verbs; which responses have each pattern; and for each response the first that is the same form.
        """
        assert isinstance(self.data, VerbDataModule)
        forms = [
            [verb.form, verb.stem, with_suffix(verb.stem, PAST), with_suffix(verb.form, PAST)]
            for verb, _, _ in self.data.verbs("train")
        ]
        twins = np.array([[*map(own.index, own)] for own in forms])
        units = self.code.encode([self._ids(form) for own in forms for form in own]).reshape(*twins.shape, -1)
        patterns = 2 ** np.arange(len(RESPONSES)) @ units + _PATTERNS.shape[1] * np.arange(len(forms))[:, None]
        return patterns, _PATTERNS * (twins == np.arange(len(RESPONSES)))[:, :, None], twins


def _log_likelihoods(net: Tensor, targets: Array) -> Array:
    return F.logsigmoid(net * (2 * torch.from_numpy(targets) - 1)).sum(1).numpy()


def _share_right(output: Array, targets: Array) -> Array:
    """The expected share over the units' draws."""
    return np.asarray(1 - np.abs(output - targets).mean(1))
