"""Greedy and beam search over a whole batch of sources at once."""

import torch
from torch import Tensor

from datamodules.vocabulary import END, PAD, START
from lightning_sva.networks.decoder import AnyDecoder, Memory

Hypotheses = list[tuple[list[int], float]]  # outputs without <s> and </s>, each with its log probability


@torch.no_grad()
def beam_search(
    decoder: AnyDecoder, memory: Memory, limits: Tensor, width: int, length_penalty: float
) -> list[Hypotheses]:
    """The last beam of each source, the best first. A beam of width 1 is greedy.

    A hypothesis that ends keeps its place in the beam, until all have ended. The best has the highest
    log probability divided by its length, with </s>, to the power `length_penalty`.

    Args:
        limits: (batch,), the most words for each source.
    """
    device, outputs = limits.device, [Hypotheses() for _ in limits]
    sources = torch.arange(len(limits), device=device)  # those still open
    words = torch.full((len(limits), 1, 1), START, device=device)  # (sources, beam, steps)
    totals, state = torch.zeros(len(limits), 1, device=device), None
    while len(sources):
        last = words[:, :, -1]
        scores, state = decoder.advance(memory, last.flatten(), state)
        scores = scores.unflatten(0, last.shape)
        scores[:, :, [PAD, START]] = -torch.inf
        must_end = (last == END) | (words.shape[2] > limits[sources, None])
        ends = scores[:, :, END].masked_fill(last == END, 0)
        scores[must_end] = -torch.inf
        scores[:, :, END] = ends
        candidates = (totals[:, :, None] + scores).flatten(1)
        totals, chosen = candidates.topk(min(width, candidates.shape[1]))
        parents = chosen // scores.shape[2] + last.shape[1] * torch.arange(len(sources), device=device)[:, None]
        following = (chosen % scores.shape[2]).masked_fill(~totals.isfinite(), END)
        words = torch.cat([words.flatten(0, 1)[parents], following[:, :, None]], dim=2)
        done = (following == END).all(1)
        if has_shrunk := bool(done.any()):
            lengths = (words[done] != END).sum(2)  # <s> counts in place of </s>
            order = (totals[done] / lengths**length_penalty).argsort(dim=1, descending=True, stable=True)
            for source, ranks, beam, logp in zip(
                *(x.tolist() for x in (sources[done], order, words[done], totals[done])), strict=True
            ):
                kept = [rank for rank in ranks if rank == ranks[0] or logp[rank] > -torch.inf]
                outputs[source] = [(beam[rank][1 : beam[rank].index(END)], logp[rank]) for rank in kept]
            sources, words, totals, parents, memory = (
                *(x[~done] for x in (sources, words, totals, parents)),
                memory.take(~done),
            )
        if has_shrunk or width > 1:
            state = [[part[parents.flatten()] for part in layer] for layer in state]
    return outputs
