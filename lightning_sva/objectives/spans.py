"""BIO tags: the best sequence that is well formed, and the spans that it marks."""

from collections.abc import Sequence

import torch
from torch import Tensor


def best_tags(scores: Tensor, lengths: Tensor, names: Sequence[str]) -> Tensor:
    """Viterbi's search over `scores` (batch, time, tags), where I-X follows only B-X or I-X. Gives (batch, time)."""
    ids, own = {name: index for index, name in enumerate(names)}, torch.arange(len(names), device=scores.device)
    continues = own.new_tensor([name.startswith("I-") for name in names]).bool()
    openers = own.new_tensor([ids.get(f"B-{name[2:]}", index) for index, name in enumerate(names)])
    totals, steps = scores[:, 0].masked_fill(continues, -torch.inf), []
    for time in range(1, scores.shape[1]):
        within = torch.where(totals[:, openers] > totals, openers, own)
        before = torch.where(continues, within, totals.argmax(1, keepdim=True))
        goes_on = (time < lengths)[:, None]
        totals = torch.where(goes_on, totals.gather(1, before) + scores[:, time], totals)
        steps.append(torch.where(goes_on, before, own))
    tags = [totals.argmax(1, keepdim=True)]
    for before in reversed(steps):
        tags.append(before.gather(1, tags[-1]))
    return torch.cat(tags[::-1], dim=1)


def argument_spans(tags: Sequence[str]) -> set[tuple[str, int, int]]:
    """Each span's role, first place and last place. The predicate's own, V and C-V, are no arguments."""
    spans: list[tuple[str, int, int]] = []
    for place, tag in enumerate(tags):
        if tag.startswith("B-"):
            spans.append((tag[2:], place, place))
        elif tag.startswith("I-"):
            spans[-1] = (*spans[-1][:2], place)
    return {span for span in spans if span[0] not in ("V", "C-V")}
