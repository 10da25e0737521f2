"""Metrics whose states are exact sums, so that they depend on neither batch size nor process count."""

import torch
from torch import Tensor
from torchmetrics import Metric

Ratios = dict[str, tuple[str, tuple[str, ...]]]


class MeanLoss(Metric):
    """Loss per prediction. Unlike `MeanMetric`, it keeps a NaN and adds in float64."""

    total: Tensor
    count: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("total", torch.zeros((), dtype=torch.float64), dist_reduce_fx="sum")
        self.add_state("count", torch.zeros((), dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, total: Tensor, count: int) -> None:
        self.total += total.detach()
        self.count += count

    def compute(self) -> Tensor:
        return self.total / self.count


class AgreementAccuracy(Metric):
    """Accuracy, and its mean over singular and plural subjects, which no constant answer lifts above a half."""

    counts: Tensor  # (subject's number, wrong or right)

    def __init__(self) -> None:
        super().__init__()
        self.add_state("counts", torch.zeros(2, 2, dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, correct: Tensor, plural: Tensor) -> None:
        self.counts += torch.bincount(2 * plural + correct, minlength=4).view(2, 2)

    def compute(self) -> dict[str, Tensor]:
        right, total = self.counts[:, 1].double(), self.counts.sum(1)
        return {"accuracy": right.sum() / total.sum(), "accuracy_balanced": (right / total).nanmean()}


class CountRatios(Metric):
    """Scores such as LAS and F1: each is the sum of one count over the mean of the sums of others."""

    sums: Tensor  # (ratios, part or whole)

    def __init__(self, ratios: Ratios) -> None:
        super().__init__()
        self.ratios = ratios
        self.add_state("sums", torch.zeros(len(ratios), 2, dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, counts: dict[str, Tensor]) -> None:
        for row, (part, wholes) in zip(self.sums, self.ratios.values(), strict=True):
            row[0] += len(wholes) * counts[part].sum()
            row[1] += sum(counts[whole].sum() for whole in wholes)

    def compute(self) -> dict[str, Tensor]:
        return dict(zip(self.ratios, self.sums[:, 0].double() / self.sums[:, 1].clamp_min(1), strict=True))
