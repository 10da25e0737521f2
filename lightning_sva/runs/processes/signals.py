"""How work ends early: by a failure elsewhere, or by a signal, which waits until the work is saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

# Schedulers send the last two as a warning before the time limit.
_REQUESTS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGUSR1", "SIGUSR2") if hasattr(signal, name)]


class RunsFailed(RuntimeError):
    """Work in another process failed, and not for a mistake in the input. A study has written the other results."""


class Stopped(SystemExit):
    """A signal ended the work. `code` is 128 plus its number, as in a shell."""


@dataclass
class Stop:
    """The signals that have arrived, in order."""

    received: list[int] = field(default_factory=list)

    @property
    def number(self) -> int:
        """The first signal, or 0."""
        return self.received[0] if self.received else 0

    def check(self) -> None:
        if self.received:
            raise Stopped(128 + self.number)


@contextmanager
def holding_signals(*, at_once: bool = False) -> Iterator[Stop]:
    """Notes signals, for the body to `check` where it suits. A second Ctrl-C does not wait.

    Afterwards each goes to the handler that it had before: Ctrl-C is a KeyboardInterrupt again, and submitit requeues.
    """
    stop = Stop()

    def note(number: int, _: object) -> None:
        impatient = number == signal.SIGINT and number in stop.received
        stop.received.append(number)
        if at_once or impatient:
            stop.check()

    may_handle = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, note) for number in _REQUESTS if may_handle}
    try:
        yield stop
    except Stopped:
        if not stop.received:  # it came from another process
            raise
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
    for number in dict.fromkeys(stop.received):
        if callable(handler := before.get(number)):
            handler(number, None)
    stop.check()
