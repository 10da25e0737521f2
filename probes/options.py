"""The settings of a probing run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

from datamodules.errors import InputError, require_at_least, require_one_of, require_share

Probe = Literal["mlp", "linear"]
Control = Literal["untrained", "selectivity"]
FitOn = Literal["train", "dev"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """Lists may also be given as text with commas.

    Attributes:
        tasks: by default pos, the three ancestors, arc and any columns of your own, as far as the treebank has them.
        layers: by default all; 0 is the embeddings.
        probe: "mlp" has one hidden layer of `width` units; "linear" has none.
        rank: of the structural probes.
        controls: those that need probes of their own, or "none". The baselines are always there.
        mdl: also measure the online code length.
        fit_on: the treebank's files that the probes learn from.
        train_size: cap on the sentences that they learn from.
        test_share: the share that tests, if the treebank has no test files.
        seed: decides the probes' training, the control tasks and the untrained network.
        split_seed: decides the split and the false heads.
    """

    tasks: Sequence[str] = ()
    layers: Sequence[int] = ()
    probe: Probe = "mlp"
    width: int = 300
    rank: int = 128
    controls: Sequence[Control] = ("untrained", "selectivity")
    mdl: bool = False
    fit_on: FitOn = "train"
    train_size: int | None = None
    test_share: float = 0.1
    seed: int = 0
    split_seed: int = 0

    def __post_init__(self) -> None:
        tasks, layers, controls = (_listed(each) for each in (self.tasks, self.layers, self.controls))
        if wrong := [layer for layer in layers if not (layer.isdecimal() and len(layer) < 6)]:
            raise InputError(f"layers are whole numbers from 0, such as 0,4,8; not {wrong[0]!r}")
        controls = [name.lower() for name in controls if name.lower() != "none"]
        for name in controls:
            require_one_of(Control, controls=name)
        require_one_of(Probe, probe=self.probe)
        require_one_of(FitOn, fit_on=self.fit_on)
        for name in ("width", "rank", "seed", "split_seed", *["train_size"] * (self.train_size is not None)):
            if not isinstance(value := getattr(self, name), Integral) or int(value) >= 2**32:
                raise InputError(f"{name} must be a whole number below 2**32, not {value!r}")
            object.__setattr__(self, name, int(value))
        if not isinstance(self.test_share, int | float):
            raise InputError(f"test_share must be a number such as 0.1, not {self.test_share!r}")
        require_at_least(1, width=self.width, rank=self.rank, train_size=self.train_size)
        require_at_least(0, seed=self.seed, split_seed=self.split_seed)
        require_share(test_share=self.test_share)
        for name, listed in (("tasks", tasks), ("layers", sorted({*map(int, layers)})), ("controls", controls)):
            object.__setattr__(self, name, listed)


def _listed(given: object) -> list[str]:
    parts = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
    return list(dict.fromkeys(text for part in parts if part is not None and (text := str(part).strip())))
