"""Hooks that read and change a network's states while its ordinary forward pass runs."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from typing import Any

import torch
from torch import Tensor, nn

from datamodules.errors import InputError
from lightning_sva.networks.cells import Cell
from lightning_sva.networks.recurrent import RecurrentNetwork
from lightning_sva.networks.transformer import TransformerNetwork
from probes.units.edits import Edit, Site


class Taps:
    """The sites of a recurrent network, of this project's Transformer, or of a model from transformers.

    A recurrent cell shows all that its step returns, and takes edits of its states. A stack of blocks shows, and takes
    edits of, what enters the first block and what leaves each. See `Traceable` for the attributes.
    """

    def __init__(self, network: nn.Module) -> None:
        self.recurrent = isinstance(network, RecurrentNetwork)
        self.device = next(network.parameters()).device
        self.widths: dict[Site, int] = {}
        self.layers: dict[str, tuple[Site, ...]] = {}
        self._modules: dict[Site, nn.Module] = {}  # by each layer's output
        if isinstance(network, RecurrentNetwork):
            for backward, cells in ((False, network.forward_cells), (True, network.backward_cells)):
                for layer, cell in enumerate(cells, 1):
                    self._add_cell(cell, layer, backward)
        else:
            blocks, width = _blocks(network)
            for layer, block in enumerate([blocks[0], *blocks]):
                site = Site(layer)
                self._modules[site], self.widths[site], self.layers[site.layer_name] = block, width, (site,)

    def require(self, site: Site, changed: bool = False) -> None:
        if site not in self.widths:
            names = ", ".join(dict.fromkeys(each.name for each in self.widths))
            raise InputError(f"the model has no {site}; its layers are {', '.join(self.layers)}, with {names}")
        if changed and site not in self.layers[site.layer_name]:
            states = " or ".join(each.name for each in self.layers[site.layer_name])
            raise InputError(f"{site.name} is used up within a step, so it can only be read; change {states}")

    @contextmanager
    def opened(self, time: int, edits: Sequence[Edit], record: Collection[Site]) -> Iterator[dict[Site, Tensor]]:
        """For one pass over sequences of `time` steps, without padding. On leaving, the dict holds the `record`."""
        wanted = {site.layer_name for site in [*record, *(edit.site for edit in edits)]}
        steps, pieces = torch.arange(time, device=self.device), defaultdict[Site, list[Tensor]](list)

        def visit(site: Site, states: Tensor, where: slice) -> Tensor:
            for edit in edits:
                states = edit.apply(states, steps[where]) if edit.site == site else states
            if site in record:
                pieces[site].append(states.clone())
            return states

        def at_cell(own: Site, calls: Iterator[int], _: Any, __: Any, step: dict[str, Tensor]) -> dict[str, Tensor]:
            place = time - 1 - next(calls) if own.backward else next(calls)
            sites = (site for name in step if (site := own._replace(name=name)) in self.widths)
            return step | {
                each.name: visit(each, step[each.name][:, None], slice(place, place + 1))[:, 0] for each in sites
            }

        def at_block(own: Site, *arguments: Any) -> Any:
            if isinstance(passed := arguments[-1], Tensor):
                return visit(own, passed, slice(None))
            return visit(own, passed[0], slice(None)), *passed[1:]

        found: dict[Site, Tensor] = {}
        with ExitStack() as hooks:
            for site, module in self._modules.items():
                if site.layer_name in wanted:
                    register: Any = module.register_forward_hook if site.layer else module.register_forward_pre_hook
                    hook = partial(at_cell, site, count()) if self.recurrent else partial(at_block, site)
                    hooks.enter_context(register(hook))
            yield found
        found |= {site: torch.cat(pieces[site][:: -1 if site.backward else 1], dim=1) for site in record}

    @torch.no_grad()
    def _add_cell(self, cell: nn.Module, layer: int, backward: bool) -> None:
        assert isinstance(cell, Cell)
        projected, state = cell.bias.new_zeros(2, len(cell.bias)), cell.bias.new_zeros(2, cell.hidden_width)
        for name, value in cell(projected, projected.clone(), *[state] * len(cell.states)).items():
            if isinstance(value, Tensor) and value.ndim == 2 and len(value) == len(state):
                self.widths[Site(layer, name, backward)] = value.shape[1]
        sites = tuple(Site(layer, name, backward) for name in cell.states)
        self._modules[sites[0]], self.layers[sites[0].layer_name] = cell, sites


def _blocks(network: Any) -> tuple[Sequence[nn.Module], int]:
    if isinstance(network, TransformerNetwork):
        return list(network.blocks), network.hidden_width
    if hasattr(network, "config"):
        config = network.config.get_text_config()
        lists = [each for each in network.base_model.modules() if isinstance(each, nn.ModuleList)]
        for blocks in (list(each) for each in lists if len(each) == config.num_hidden_layers):
            if _is_chain(network, blocks, config.hidden_size):
                return blocks, config.hidden_size
    raise InputError(f"a {type(network).__name__} has no plain stack of cells or blocks, so it cannot be traced")


@torch.no_grad()
def _is_chain(network: Any, blocks: Sequence[nn.Module], width: int) -> bool:
    """Whether, in a trial, each block runs once on one vector per token, and its output is the next one's input."""
    passed: list[Any] = []

    def keep(*arguments: Any) -> None:
        first = arguments[-1] if isinstance(arguments[-1], Tensor) else next(iter(arguments[-1]), None)
        passed.append(first.clone() if isinstance(first, Tensor) else torch.zeros(0))

    with ExitStack() as hooks:
        for block in blocks:
            hooks.enter_context(block.register_forward_pre_hook(keep))
            hooks.enter_context(block.register_forward_hook(keep))
        network.base_model(
            input_ids=(ids := torch.arange(5, 8, device=network.device)[None]), attention_mask=ids * 0 + 1
        )
    fits = len(passed) == 2 * len(blocks) and all(each.shape == (*ids.shape, width) for each in passed)
    return fits and all(map(torch.equal, passed[1::2], passed[2::2], strict=False))
