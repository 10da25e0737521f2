"""What the user asks of Weights & Biases."""

import os
import re
from dataclasses import dataclass, field

from datamodules.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Wandb:
    """Where results are mirrored to.

    Attributes:
        project: by default `WANDB_PROJECT`, or lightning-sva.
        entity: a team or a user; by default `WANDB_ENTITY`, or the account's own.
        offline: only record, for `wandb sync`. `WANDB_MODE=offline` does the same.
        checkpoints: also store each run's best checkpoint, as an artifact.
        group: of the runs. A study names its own.
    """

    project: str = field(default_factory=lambda: os.environ.get("WANDB_PROJECT") or "lightning-sva")
    entity: str | None = field(default_factory=lambda: os.environ.get("WANDB_ENTITY") or None)
    offline: bool = False
    checkpoints: bool = False
    group: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[^/\\#?%:]{1,128}", self.project):
            raise InputError(
                f"a wandb project's name has 1 to 128 characters and none of /\\#?%: unlike {self.project!r}"
            )

    @staticmethod
    def of(given: bool | Wandb | None) -> Wandb | None:
        if not given or os.environ.get("WANDB_MODE") == "disabled":
            return None
        if given is not True and not isinstance(given, Wandb):
            raise InputError(f"wandb must be True, False or a lightning_sva.Wandb, not {given!r}")
        return Wandb() if given is True else given

    @property
    def is_offline(self) -> bool:
        return self.offline or os.environ.get("WANDB_MODE") in ("offline", "dryrun")
