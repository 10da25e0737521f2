"""The one exception that stands for a mistake in the user's input."""

from pathlib import Path
from typing import get_args


class InputError(ValueError):
    """A fault that the user can mend. The command line prints it without a traceback and exits with 2."""

    @classmethod
    def at(cls, path: str | Path, line: int, cause: str) -> InputError:
        """An error that names a file and a 1-based line of it."""
        return cls(f"{path}, line {line}: {cause}")


def require_at_least(least: float, **options: float | None) -> None:
    """Refuses an option below `least`. None stands for "no limit" and passes."""
    for name, value in options.items():
        if value is not None and not value >= least:
            raise InputError(f"{name} must be at least {least}, not {value}")


def require_share(**options: float) -> None:
    """Refuses an option outside 0 to 1."""
    for name, value in options.items():
        if not 0 <= value <= 1:
            raise InputError(f"{name} must lie between 0 and 1, not {value}")


def require_one_of(choices: object, **options: str) -> None:
    """Refuses an option that is not among the values of a `Literal` type."""
    for name, value in options.items():
        if value not in get_args(choices):
            raise InputError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")
