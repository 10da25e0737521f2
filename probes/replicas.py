"""Copies of one model in other processes, each on a device of its own, which share a list of tasks."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import torch

Submit = Callable[[Callable[[], Any]], Future[Any]]

_LOADED: dict[str, Any] = {}  # in a helper: its models, by key


@dataclass(frozen=True)
class Replicas:
    """Without `helpers`, the caller's own model does all the work.

    Attributes:
        helpers: for each other process, how to give it a call, and the call that loads its copy.
        threads: this process's share of the cores while the helpers work.
    """

    helpers: Sequence[tuple[Submit, Callable[[], Any]]] = ()
    threads: int = 1
    key: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __len__(self) -> int:
        return 1 + len(self.helpers)

    def derived(self, change: Callable[[Any], Any]) -> Replicas:
        """The replicas of `change(model)`, which must come out the same everywhere."""
        helpers = [(submit, partial(_call, change, self.key, load)) for submit, load in self.helpers]
        return Replicas(helpers, self.threads)

    def map[Task, Result](
        self, function: Callable[[Any, Task], Result], own: Any, tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """`function(model, task)` for each task, in order. They go out in rounds, so they should be of like size."""
        remaining = iter(tasks)
        while in_round := list(islice(remaining, len(self))):
            futures = [
                submit(partial(_call, function, self.key, load, task))
                for (submit, load), task in zip(self.helpers, in_round[1:], strict=False)
            ]
            yield self._beside_helpers(partial(function, own, in_round[0])) if futures else function(own, in_round[0])
            yield from (future.result() for future in futures)

    def _beside_helpers[Result](self, call: Callable[[], Result]) -> Result:
        threads = torch.get_num_threads()
        torch.set_num_threads(self.threads)
        try:
            return call()
        finally:
            torch.set_num_threads(threads)


ALONE = Replicas()


def _call(function: Callable[..., Any], key: str, load: Callable[[], Any], *arguments: Any) -> Any:
    if key not in _LOADED:
        _LOADED[key] = load()
    return function(_LOADED[key], *arguments)
