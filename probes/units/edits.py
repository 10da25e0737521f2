"""Changes to a network's states: chosen units or directions, at chosen steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from datamodules.errors import InputError
from datamodules.sequences import Array

Steps = int | Sequence[int] | Sequence[Sequence[int]] | Array | Tensor | None


class Site(NamedTuple):
    """One vector that a network computes at each step. Layers count from 1; a Transformer's input is its layer 0."""

    layer: int
    name: str = "hidden"
    backward: bool = False

    @property
    def layer_name(self) -> str:
        return f"{self.layer}{'b' * self.backward}"


@dataclass(frozen=True, eq=False)
class Edit:
    """Replaces a state `x` by `x + (values - x @ read.T) @ write`. Get one from `zero`, `set_to`, `patch` or `shift`.

    The first axis of each tensor has one entry for all sentences, or one for each.

    Attributes:
        read: (sentences, k, width); or, without `write`, the numbers (1, k) of units that get `values` as they are.
        values: (sentences, 1 or steps, k).
        steps: (sentences, any), where the edit acts; None means everywhere.
    """

    site: Site
    read: Tensor
    write: Tensor | None
    values: Tensor
    steps: Tensor | None

    def apply(self, states: Tensor, steps: Tensor) -> Tensor:
        """`states` (sentences, time, width) are those at `steps` (time,)."""
        values = (self.values if self.values.shape[1] == 1 else self.values[:, steps]).to(states.dtype)
        if self.write is None:
            changed = states.clone()
            changed[:, :, self.read[0]] = values
        else:
            changed = states + (values - states @ self.read.mT.to(states.dtype)) @ self.write.to(states.dtype)
        if self.steps is None:
            return changed
        return torch.where((self.steps[:, :, None] == steps).any(1)[:, :, None], changed, states)

    def take(self, rows: Array, device: torch.device) -> Edit:
        """The edit for some of the sentences."""
        parts: dict[str, Any] = {
            name: (part if len(part) == 1 else part[torch.from_numpy(rows)]).to(device)
            for name, part in self._parts().items()
        }
        return replace(self, **parts)

    def check(self, width: int, lengths: Array) -> None:
        """Refuses an edit that does not fit sentences of these lengths, or that would miss its place."""
        if self.write is None and not ((self.read >= 0) & (self.read < width)).all():
            raise InputError(f"{self.site} has the units 0 to {width - 1}, not {self.read[0].tolist()}")
        if self.write is not None and self.read.shape[2] != width:
            raise InputError(f"{self.site} has {width} units, but the directions have {self.read.shape[2]}")
        if counts := {len(part) for part in self._parts().values()} - {1, len(lengths)}:
            raise InputError(f"the edit of {self.site} is for {min(counts)} sentences, not {len(lengths)}")
        if self.steps is not None and not ((self.steps >= 0) & (self.steps < torch.tensor(lengths)[:, None])).all():
            raise InputError(f"the edit of {self.site} names a step that a sentence lacks; steps count from 0")
        if 1 < self.values.shape[1] < lengths.max():
            raise InputError(f"the values for {self.site} cover {self.values.shape[1]} of {lengths.max()} steps")
        needed = torch.arange(self.values.shape[1]) < torch.tensor(lengths)[:, None]
        if self.steps is not None and self.values.shape[1] > 1:
            needed = (self.steps[:, :, None] == torch.arange(self.values.shape[1])).any(1)
        if (needed & ~self.values.isfinite().all(2)).any():
            raise InputError(f"the values for {self.site} are missing at a step that the edit needs")

    def _parts(self) -> dict[str, Tensor]:
        return {name: part for name, part in vars(self).items() if isinstance(part, Tensor)}


def set_to(site: Site, values: Any, *, units: Any = None, directions: Any = None, steps: Steps = None) -> Edit:
    """Gives units these values; or moves the state as little as it takes to have them along directions.

    Args:
        values: a number, one for each unit or direction, (sentences, those) or (sentences, steps, those).
        units: their numbers, from 0.
        directions: (width,), (directions, width) or (sentences, directions, width). Their lengths do not matter.
        steps: a step, several, or (sentences, several); by default all. Step 0 is the start token, if there is one.
    """
    if (units is None) == (directions is None):
        raise InputError("an edit needs either units or directions")
    if directions is None:
        read, write = _whole_numbers(units, "units").reshape(1, -1), None
    else:
        read = _unit_length(directions)
        write = torch.linalg.pinv(read).mT
    values = _by_sentence(values)
    if values.shape[2] not in (1, read.shape[1]):
        raise InputError(f"the edit has {values.shape[2]} values for {read.shape[1]} units or directions")
    return Edit(site, read, write, values, _steps(steps))


def zero(site: Site, *, units: Any = None, directions: Any = None, steps: Steps = None) -> Edit:
    """Ablates units, or projects directions out. See `set_to`."""
    return set_to(site, 0.0, units=units, directions=directions, steps=steps)


def patch(site: Site, source: Tensor, *, units: Any = None, directions: Any = None, steps: Steps = None) -> Edit:
    """Takes units or directions from another trace's states: (sentences, width) or (sentences, steps, width)."""
    edit, source = zero(site, units=units, directions=directions, steps=steps), _by_sentence(source)
    try:
        return replace(edit, values=source[:, :, edit.read[0]] if edit.write is None else source @ edit.read.mT)
    except IndexError, RuntimeError:
        raise InputError(f"a source of shape {tuple(source.shape)} lacks these units or directions") from None


def shift(site: Site, by: Any, *, steps: Steps = None) -> Edit:
    """Adds a vector (width,), or one for each sentence (sentences, width)."""
    write = _with_axes(by, 2)[:, None]
    return Edit(site, torch.zeros_like(write[:1]), write, torch.ones(1, 1, 1), _steps(steps))


def _with_axes(given: Any, count: int) -> Tensor:
    found = torch.as_tensor(given, dtype=torch.float32, device="cpu")
    if found.ndim > count:
        raise InputError(f"expected at most {count} axes, not the shape {tuple(found.shape)}")
    return found[(None,) * (count - found.ndim)]


def _by_sentence(given: Any) -> Tensor:
    """(sentences, steps, last). A matrix has a row for each sentence."""
    found = _with_axes(given, 3)
    return found.transpose(0, 1) if torch.as_tensor(given).ndim == 2 else found


def _unit_length(directions: Any) -> Tensor:
    vectors = _with_axes(directions, 3)
    scaled: Tensor = vectors / vectors.norm(dim=2, keepdim=True)
    if not scaled.isfinite().all():
        raise InputError("a direction must be finite, and not zero")
    return scaled


def _whole_numbers(given: Any, name: str) -> Tensor:
    found = torch.as_tensor(given, device="cpu")
    if found.numel() and (found.is_floating_point() or found.dtype == torch.bool):
        raise InputError(f"{name} must be whole numbers")
    return found.long()


def _steps(steps: Steps) -> Tensor | None:
    return None if steps is None else torch.atleast_2d(_whole_numbers(steps, "steps"))
