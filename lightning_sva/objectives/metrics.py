"""Metrics whose states are exact sums, so that they depend on neither batch size nor process count."""

import torch
from torch import Tensor
from torchmetrics import Metric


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
