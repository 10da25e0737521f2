"""What each analysis adds to a study. Its modules are named, not imported: the runner's process never loads torch."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from datamodules.files import sha256
from datamodules.frequency.nonce import load_lexicon
from datamodules.verbs.wugs import wug_file


@dataclass(frozen=True)
class Analysis:
    """Attributes:
    reporting: the module with `report(findings)` and `overview(findings)`.
    measuring: the module, if any, with `check(assembly, read_data)`, which refuses a run that it cannot measure,
        and `write(model, data, recipe, tested, folder)`, which adds files to a run's further tests.
    depends_on: from the recipe, all that those files depend on besides the run.
    main: the prefix of those among them that make the study's main tables; without one, the test results do.
    keeps_tests: whether the test results are then collected too, with the prefix "source_".
    tables: further files of `write` that are stacked over the runs that have them, without ".csv".
    columns: those of its tables. No axis may be called so.
    """

    reporting: str
    measuring: str = ""
    depends_on: Callable[[Any], dict[str, Any]] = lambda recipe: {}
    main: str = ""
    keeps_tests: bool = True
    tables: tuple[str, ...] = ()
    columns: str = ""

    def reporter(self) -> ModuleType:
        return importlib.import_module(f"{__package__}.{self.reporting}")

    def measurer(self) -> ModuleType | None:
        return importlib.import_module(f"{__package__}.{self.measuring}") if self.measuring else None


ANALYSES = {
    "agreement": Analysis("agreement.analysis"),
    "hierarchy": Analysis("hierarchy", main="probe_"),
    "frequency": Analysis(
        "frequency.analysis",
        "frequency.measuring",
        lambda recipe: {"frequency": {"nonce_size": recipe.nonce_size, "lexicon": load_lexicon().hashes}},
        main="frequency_",
        columns="test_set pair counts count other ratio learner subject verb other_verb controlled before requested",
    ),
    "past-tense": Analysis(
        "past_tense.analysis",
        "past_tense.measuring",
        lambda recipe: {"past-tense": {"wugs": (file := wug_file()) and sha256(file)}},
        tables=("course", "wugs", "wug_results"),
        columns="verbs verb stem past output error band type ending wug form human score learner forms total",
    ),
    "compositional": Analysis(
        "compositional.analysis",
        "compositional.measuring",
        lambda recipe: {"compositional": True},
        tables=("divergence",),
        columns="source reference output output_length reference_length case learner divergence correct_majority",
    ),
    "memorization": Analysis(
        "memorization.analysis",
        "memorization.measuring",
        lambda recipe: {"memorization": True},
        main="recall_",
        keeps_tests=False,
        tables=("counters",),
        columns="word recalled is_commonest_word rank layer unit r2 panel place reach",
    ),
}
