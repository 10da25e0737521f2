"""What `sva inspect` is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass

from datamodules.errors import InputError, require_at_least
from probes.units.protocols import Traceable, Unit, units_of

ON_SENTENCES = ("surprisal", "gates")
ON_SUBJECTS = ("probes", "steering", "swap", "erasure")
ANALYSES = (*ON_SENTENCES, "ablation", *ON_SUBJECTS, "trees")

Names = str | Sequence[str | int] | int | None


@dataclass(frozen=True)
class Options:
    """Lists may be given as text with commas.

    Attributes:
        analyses: of `ANALYSES`; by default all that suit the model and the input.
        layers: those to ablate, probe and change, such as 2, or 2b for a backward one; by default all.
        units: those to trace, each as LAYER:UNIT; by default the first of the ablation's ranking.
        distance: probes and interventions use pairs with so many words from subject to verb; by default the distance
            that most pairs with an attractor have.
        size: cap on pairs; by default 20,000, or 400 for a Hugging Face model.
        strength: of steering, in gaps between singular and plural.
        seed: of samples, folds, random directions and untrained controls.
    """

    analyses: Names = None
    layers: Names = None
    units: Names = None
    distance: int | None = None
    size: int | None = None
    strength: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        require_at_least(1, distance=self.distance, size=self.size)
        require_at_least(0, strength=self.strength, seed=self.seed)
        if self.seed >= 2**32 or self.strength > 1000:
            raise InputError("seed must be under 2**32, and strength at most 1,000")
        _require_among(listed(self.analyses), ANALYSES, "analysis")

    def layers_of(self, model: Traceable) -> list[str]:
        """From the bottom."""
        _require_among(asked := listed(self.layers), list(model.layers), "layer")
        return sorted(asked or model.layers, key=lambda name: model.layers[name][0])

    def units_of(self, model: Traceable) -> list[Unit]:
        known = {str(unit): unit for unit in units_of(model, model.layers)} if self.units else {}
        if unknown := [name for name in listed(self.units) if name not in known]:
            names = list(known)
            raise InputError(f"there is no unit {unknown[0]!r}; this model's run from {names[0]} to {names[-1]}")
        return [known[name] for name in listed(self.units)]


def listed(names: Names) -> list[str]:
    text = "" if names is None else str(names) if isinstance(names, str | int) else ",".join(map(str, names))
    return list(dict.fromkeys(text.lower().replace(",", " ").split()))


def _require_among(asked: Sequence[str], known: Sequence[str], what: str) -> None:
    if unknown := [name for name in asked if name not in known]:
        raise InputError(f"there is no {what} {unknown[0]!r}; choose from {', '.join(known)}")
