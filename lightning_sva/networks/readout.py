"""From a top layer's vectors to the odds of one word."""

import torch
from torch import Tensor, nn

from lightning_sva.networks.products import product


def margins(states: Tensor, head: nn.Linear, right: Tensor, wrong: Tensor) -> Tensor:
    """The log odds of the words `right` over the words `wrong`, (batch,), from `states` (batch, width)."""
    return (states * (head.weight[right] - head.weight[wrong])).sum(1) + head.bias[right] - head.bias[wrong]


@torch.no_grad()
def margins_over_all(states: Tensor, head: nn.Linear, right: Tensor) -> Tensor:
    """The log odds of the words `right` over the likeliest other word of the vocabulary."""
    logits = product(states, head.weight, head.bias)
    return logits.gather(1, right[:, None])[:, 0] - logits.scatter_(1, right[:, None], -torch.inf).amax(1)
