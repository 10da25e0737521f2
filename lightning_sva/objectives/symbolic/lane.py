"""LANE (Liu et al. 2020): a Composer and a Solver around a memory, trained by REINFORCE on ever longer sources."""

from collections.abc import Sequence
from itertools import islice
from random import Random
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from datamodules.base import SentenceDataModule
from datamodules.batches import Batch
from datamodules.errors import InputError, require_at_least
from datamodules.vocabulary import END, PAD, START
from lightning_sva.networks.decoder import Memory
from lightning_sva.networks.seq2seq.composer import Composer, Parse
from lightning_sva.objectives.symbolic.base import Ids, SymbolicSeq2Seq, unframed
from lightning_sva.objectives.symbolic.expressions import MAX_VARIABLES, Expression, assembled, expressions, overlap

_FIRST_LESSON, _PASS_MARK, _CHECKED_PAIRS = 3, 0.99, 1000  # words; exact match; pairs of a lesson
_WASTEFUL = 0.5  # scales the reward if something was translated and then left out
_LEAST_SPREAD = 0.1  # added to the standard deviation of a pair's rewards, by which its advantages are divided
_BARRIER = 0.1  # the weight of the tokens' mean log probability beside the entropy, whose gradient dies with certainty


class Lane(SymbolicSeq2Seq):
    """`network` and the decoder are the Solver, which translates expressions such as "x twice" into "x x".

    A lesson is the training pairs up to some length of source. After each validation, the next one begins if this
    one's exact match is 99%.

    Args:
        composer_width: width of the Composer's nodes.
        samples: tries at each pair. Their mean reward is the baseline.
        longest_template: the most tokens in one expression's translation.
        simplicity_weight: a right output also earns so much, times the share of variables in its operators' templates.
        entropy_weight: that of the bonus for entropy. For each pair it is scaled by the share of its tries that failed.
        lesson_patience: after so many validations, the next lesson begins anyway.
    """

    def __init__(
        self,
        *,
        composer_width: int = 32,
        samples: int = 10,
        longest_template: int = 8,
        simplicity_weight: float = 0.5,
        entropy_weight: float = 0.5,
        lesson_patience: int = 8,
        decoder_dropout: float = 0.0,
        **options: Any,
    ) -> None:
        super().__init__(decoder_dropout=decoder_dropout, **options)
        if decoder_dropout or self.beam_width > 1:
            raise InputError("a Lane scores the very choices that it samples: it has no decoder_dropout and no beam")
        require_at_least(
            1, composer_width=composer_width, longest_template=longest_template, lesson_patience=lesson_patience
        )
        require_at_least(2, samples=samples)
        require_at_least(0, simplicity_weight=simplicity_weight, entropy_weight=entropy_weight)
        self.composer_width, self.samples, self.longest_template = composer_width, samples, longest_template
        self.simplicity_weight, self.entropy_weight, self.lesson_patience = (
            simplicity_weight,
            entropy_weight,
            lesson_patience,
        )

    def build_head(self) -> None:
        super().build_head()
        self.composer = Composer(len(self.vocabulary), self.composer_width)
        self.network.build(len(self.vocabulary) + MAX_VARIABLES)
        self.decoder = self.recurrent_decoder(len(self.vocabulary.outputs) + MAX_VARIABLES)

    def on_train_start(self) -> None:
        super().on_train_start()
        self.plan_lessons(self.data)

    def plan_lessons(self, data: SentenceDataModule) -> None:
        self._lessons: dict[int, list[tuple[Ids, Ids]]] = {}  # the training pairs by their sources' lengths
        for pair in sorted(self.training_pairs(data), key=lambda pair: len(pair[0])):
            self._lessons.setdefault(len(pair[0]), []).append(pair)

    @property
    def lesson(self) -> int:
        """The most words in a source that training has now."""
        if not (rows := self.history.rows):
            return max(_FIRST_LESSON, min(self._lessons))
        last = int(rows[-1]["lesson"])
        is_over = (
            rows[-1]["lesson_exact_match"] >= _PASS_MARK
            or sum(row["lesson"] == last for row in rows) >= self.lesson_patience
        )
        return min((length for length in self._lessons if length > last), default=last) if is_over else last

    def further_curves(self) -> dict[str, float]:
        pairs = self._pairs_up_to(self.lesson)
        sources, targets = zip(*Random(0).sample(pairs, min(len(pairs), _CHECKED_PAIRS)), strict=True)
        right = sum(a == b for a, b in zip(self.answers(list(sources)), targets, strict=True))
        return {"lesson": self.lesson, "lesson_exact_match": right / len(sources)}

    @torch.no_grad()
    def answers(self, sources: list[Ids]) -> list[Ids]:
        was_training = self.training
        self.eval()
        plans = self._composed(sources)[1]
        templates = self._solved(plans)[0]
        self.train(was_training)
        return [assembled(*both, len(self.vocabulary.outputs)) for both in zip(plans, templates, strict=True)]

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        random, lesson = self.new_random(), self.lesson
        lengths = random.choices([each for each in self._lessons if each <= lesson], k=len(batch.item))
        pairs = [pair for length in lengths for pair in [random.choice(self._lessons[length])] * self.samples]
        parse, plans = self._composed([source for source, _ in pairs])
        templates, logp, entropy = self._solved(plans)
        earned = [*map(self._reward, plans, templates, (target for _, target in pairs), strict=True)]
        rewards = torch.tensor(earned, device=self.device).view(-1, self.samples)
        advantages = (
            (rewards - rewards.mean(1, keepdim=True)) / (rewards.std(1, keepdim=True) + _LEAST_SPREAD)
        ).flatten()
        weight = self.entropy_weight * (rewards < 1).float().mean(1).repeat_interleave(self.samples)
        gain = (advantages * (parse.logp + logp) + weight * (parse.entropy + entropy)).sum() / self.samples
        return gain.detach() - gain - rewards.mean(1).sum(), len(lengths)  # its value is minus the reward

    def _reward(self, plan: Sequence[Expression], templates: Sequence[Ids], target: Ids) -> float:
        output = assembled(plan, templates, first := len(self.vocabulary.outputs))
        if any(
            len({*template} - {*range(first)}) < len(own.parts) for own, template in zip(plan, templates, strict=True)
        ):
            return _WASTEFUL * overlap(output, target)
        if output != target:
            return overlap(output, target)
        tokens = [
            token for own, template in zip(plan, templates, strict=True) if len(own.tokens) > 1 for token in template
        ]
        return 1 + self.simplicity_weight * (sum(token >= first for token in tokens) / len(tokens) if tokens else 1)

    def _composed(self, sources: Sequence[Ids]) -> tuple[Parse, list[list[Expression]]]:
        words, lengths = self.framed(sources)
        parse: Parse = self.composer(words[:, 1:-1], lengths - 2)
        choices = zip(sources, parse.words.tolist(), parse.merges.tolist(), parse.spans.tolist(), strict=True)
        return parse, [expressions(*each, len(self.vocabulary)) for each in choices]

    def _solved(self, plans: Sequence[Sequence[Expression]]) -> tuple[list[list[Ids]], Tensor, Tensor]:
        """Each plan's templates, their log probability and their mean bonus. Work on repeats is done once."""
        numbers: dict[Ids, int] = {(): 0}
        asked = [numbers.setdefault(each.tokens, len(numbers)) for plan in plans for each in plan]
        words, lengths = self.framed(list(numbers))
        memory, ids = (
            self.memory(words, lengths),
            torch.arange(len(self.vocabulary.outputs) + MAX_VARIABLES, device=self.device),
        )
        usable = len(self.vocabulary.outputs) + (words >= len(self.vocabulary)).sum(1, keepdim=True)
        barred = -1e4 * ((ids < END) | (ids >= usable))  # (expressions, tokens)
        rows = torch.tensor([*asked, 0], device=self.device)  # with a spare, so that there always is one
        found, which = self._written(memory, barred, rows)
        rows, written = found[:, 0], found[:, 1:]
        scores = self.decoder.head(self.decoder(memory.take(rows), written[:, :-1], (written != PAD).sum(1) - 1))
        scores = (scores.float() + barred[rows, None]).log_softmax(2)[:, : self.longest_template]
        chosen, allowed = written[:, 1 : 1 + self.longest_template], barred[rows, None] == 0
        spread = _BARRIER * (scores * allowed).sum(2) / allowed.sum(2) - (scores.exp() * scores).sum(2)
        logp, entropy = (
            (each * (chosen != PAD)).sum(1)[which[:-1]]
            for each in (scores.gather(2, chosen[:, :, None])[:, :, 0], spread)
        )
        counts = torch.tensor([*map(len, plans)], device=self.device)
        owners, zeros = torch.repeat_interleave(counts), logp.new_zeros(len(plans))
        steps = zeros.index_add(0, owners, (chosen != PAD).sum(1)[which[:-1]].to(zeros)).clamp_min(1)
        distinct = unframed(written)
        templates = (distinct[each] for each in which.tolist())
        by_plan = [list(islice(templates, len(plan))) for plan in plans]
        return by_plan, zeros.index_add(0, owners, logp), zeros.index_add(0, owners, entropy) / steps

    @torch.no_grad()
    def _written(self, memory: Memory, barred: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """A template for each of the expressions `rows`. Those that agree so far share the decoder's step.

        Returns:
            The distinct outcomes, each an expression's number and its framed template; and which of them each row has.
        """
        distinct, which = rows.unique(return_inverse=True)
        found, state = F.pad(distinct[:, None], (0, 1), value=START), None
        for step in range(self.longest_template + 1):
            scores, state = self.decoder.advance(memory.take(found[:, 0]), found[:, -1], state)
            tokens = self.composer.choose((scores + barred[found[:, 0]])[which])[0]
            tokens = tokens.fill_(END) if step == self.longest_template else tokens
            tokens = tokens.masked_fill((found[which, -1] == END) | (found[which, -1] == PAD), PAD)
            distinct, which = (which * scores.shape[1] + tokens).unique(return_inverse=True)
            parents = distinct // scores.shape[1]
            found = torch.cat([found[parents], distinct[:, None] % scores.shape[1]], dim=1)
            state = [[part[parents] for part in layer] for layer in state]
            if (tokens <= END).all():
                break
        return found, which

    def _pairs_up_to(self, length: int) -> list[tuple[Ids, Ids]]:
        return [pair for own, pairs in self._lessons.items() if own <= length for pair in pairs]
