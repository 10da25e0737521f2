"""A study's recipe: a base config, a grid over it, and seeds."""

import itertools
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from datamodules.errors import InputError
from datamodules.suites.suite import MAX_PAIRS
from datamodules.yaml_files import read_yaml
from lightning_sva.runs.settings import as_flags, shipped_configs
from lightning_sva.studies.analyses import ANALYSES
from lightning_sva.studies.probing import COLUMNS, Probing

MAX_RUNS = 100_000

_MAX_EXTENDS = 10
_RESULT_COLUMNS = (
    "seed metric value n low high sd seeds epoch step attractors distance subject_number last_intervening intervening "
    "item file line sentence verb_index words unknown_words margin correct logp grammatical plural skipped "
    "suite method good bad logp_good logp_bad construction phenomenon variant numbers measure group run axis"
)


@dataclass(frozen=True)
class Axis:
    """One dimension of the grid: the config `key` that it sets, and the setting for each of its labels."""

    key: str
    values: dict[str, Any]


@dataclass(frozen=True)
class Case:
    """Settings, and perhaps another number of seeds, for the grid points that match `when`. 0 leaves them out."""

    when: dict[str, str] = field(default_factory=dict)
    set: dict[str, Any] = field(default_factory=dict)
    seeds: int | None = None

    def matches(self, point: Mapping[str, str]) -> bool:
        return all(point[axis] == str(label) for axis, label in self.when.items())


@dataclass(frozen=True)
class Run:
    """A grid point and a seed."""

    point: dict[str, str]
    seed: int

    @property
    def name(self) -> str:
        return re.sub(r"[^\w.+=-]", "_", "-".join([*self.point.values(), f"seed{self.seed}"]))


@dataclass(frozen=True)
class Recipe:
    """See docs/studies.md for the file format."""

    grid: dict[str, Axis]
    title: str = "Study"
    description: str = ""
    analysis: str = "agreement"
    seeds: int = 1
    threads: int = 1
    suites: list[str] = field(default_factory=list)
    rsa_sentences: int = 0
    probing: dict[str, Any] | None = None
    nonce_size: int = 20_000
    seeded: list[str] = field(default_factory=list)
    base: dict[str, Any] = field(default_factory=dict)
    cases: list[Case] = field(default_factory=list)

    def runs(self, only: Mapping[str, Sequence[str]]) -> list[Run]:
        """All first seeds, then all second ones, so that a study cut short still covers its grid."""
        for axis, labels in only.items():
            self.require_labels(axis, labels)
        levels = [
            [label for label in axis.values if label in only.get(name, axis.values)] for name, axis in self.grid.items()
        ]
        if math.prod(map(len, levels)) * max(self.seeds, *(case.seeds or 1 for case in self.cases), 1) > MAX_RUNS:
            raise InputError(f"the study has more than {MAX_RUNS:,} runs")
        points = [dict(zip(self.grid, labels, strict=True)) for labels in itertools.product(*levels)]
        runs = [Run(point, seed) for point in points for seed in range(self._seeds_of(point))]
        if not runs:
            raise InputError("the recipe's cases leave out all of these grid points")
        if len({run.name.lower() for run in runs}) < len(runs):
            raise InputError("two grid points would share a folder; give their values more distinct labels")
        return sorted(runs, key=lambda run: run.seed)

    def flags(self, run: Run) -> list[str]:
        """The run's config. The axes come first, since they may choose a class, and last, since they must hold.

        An axis over configs only comes first, so that the recipe can override them.
        """
        chosen = [(self.grid[name].key, self.grid[name].values[label]) for name, label in run.point.items()]
        configs = [{key: value} for key, value in chosen if key == "config"]
        axes = {key: value for key, value in chosen if key != "config"}
        classes: dict[str, Any] = {key: axes[key] for key in ("model", "model.network", "data") if key in axes}
        cases = [case.set for case in self.cases if case.matches(run.point)]
        fixed = self.seeding(run) | {"trainer.enable_progress_bar": False}
        return as_flags([*configs, classes, self.base, *cases, classes, axes, fixed])

    def seeding(self, run: Run) -> dict[str, Any]:
        """The settings in which a grid point's runs differ."""
        return dict.fromkeys(["seed_everything", *(key.replace(".init_args", "") for key in self.seeded)], run.seed)

    @property
    def probes(self) -> Probing | None:
        return None if self.probing is None else Probing.of(self.probing)

    def with_data(self, path: str) -> Recipe:
        """For the hierarchy analysis `path` is the treebank, which a case with a path of its own does not use.

        An axis over data sets is left with this one.
        """
        if axis := next((name for name, each in self.grid.items() if each.key == "data.path"), None):
            known = {str(value): label for label, value in self.grid[axis].values.items()}
            label = known.get(path, Path(path).stem)
            cases = [case for case in self.cases if axis not in case.when or known.get(path) == str(case.when[axis])]
            return replace(self, grid=self.grid | {axis: Axis("data.path", {label: path})}, cases=cases)
        if self.analysis != "hierarchy":
            return self.overridden({"data.path": path}, None)
        return replace(self, base=self.base | {"data.path": path}, probing={**(self.probing or {}), "treebank": path})

    def overridden(self, settings: Mapping[str, Any], seeds: int | None) -> Recipe:
        """With `settings` on top of all others, and the same number of seeds everywhere if one is given."""
        of_probes = {key: value for key, value in settings.items() if key.startswith("probing.")}
        settings = {key: value for key, value in settings.items() if key not in of_probes}
        probing = {key.removeprefix("probing."): typed(value) for key, value in of_probes.items()}
        probing = (self.probing or {}) | probing
        taken = {axis.key: f"the axis {name}; narrow it with --only" for name, axis in self.grid.items()}
        taken |= dict.fromkeys(self.seeding(Run({}, 0)), "--seeds")
        for key in settings:
            if owner := taken.get(key.replace(".init_args", "").removesuffix(".class_path")):
                raise InputError(f"--set {key}: that is set by {owner}")
        cases = self.cases if seeds is None else [replace(c, seeds=None) if c.seeds else c for c in self.cases]
        cases = cases + [Case(set=dict(settings))] * bool(settings)
        return _checked(
            replace(self, cases=cases, probing=probing or None, seeds=self.seeds if seeds is None else seeds)
        )

    def require_labels(self, axis: str, labels: Sequence[str]) -> None:
        if axis not in self.grid:
            raise InputError(f"the study has no axis {axis!r}; its axes are {', '.join(self.grid)}")
        if unknown := [label for label in labels if label not in self.grid[axis].values] or not labels:
            raise InputError(f"the axis {axis} has the values {', '.join(self.grid[axis].values)}, not {unknown}")

    def as_file(self, runs: Sequence[Run]) -> dict[str, Any]:
        """Plain data that `load_recipe` reads back, with the grid narrowed to the labels of `runs`."""
        used = {name: {run.point[name] for run in runs} for name in self.grid}
        grid = {
            name: replace(axis, values={label: value for label, value in axis.values.items() if label in used[name]})
            for name, axis in self.grid.items()
        }
        cases = [case for case in self.cases if all(str(label) in used[axis] for axis, label in case.when.items())]
        return asdict(replace(self, grid=grid, cases=cases))

    def _seeds_of(self, point: Mapping[str, str]) -> int:
        counts = [self.seeds, *(case.seeds for case in self.cases if case.seeds is not None and case.matches(point))]
        return counts[-1] if all(counts) else 0


def list_studies() -> pd.DataFrame:
    """The shipped recipes."""
    recipes = {name: load_recipe(name) for name in _shipped()}
    rows = [(name, len(recipe.runs({})), recipe.description) for name, recipe in recipes.items()]
    return pd.DataFrame(rows, columns=["name", "runs", "description"])


def load_recipe(name: str | os.PathLike[str]) -> Recipe:
    """A recipe from a YAML file, or a shipped one by its name."""
    path = _find(os.fspath(name), Path())
    try:
        return _parse(path, _read(path, depth=0))
    except TypeError, AttributeError:
        shape = "`grid` maps each axis to its `key` and `values`, and `cases` lists entries with `when` and `set`"
        raise InputError(f"{path}: the recipe is malformed: {shape}") from None


def typed(value: Any) -> Any:
    """A value from the command line, read as it would be in the file."""
    try:
        return yaml.safe_load(value) if isinstance(value, str) else value
    except yaml.YAMLError:
        return value


def _parse(path: Path, content: dict[str, Any]) -> Recipe:
    try:
        _require_keys(content, Recipe)
        grid = {str(axis): _axis(**entry) for axis, entry in content.pop("grid").items()}
        cases = [Case(**_require_keys(entry, Case)) for entry in content.pop("cases", None) or []]
        return _checked(Recipe(grid=grid, cases=cases, **content))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _shipped() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in (shipped_configs() / "studies").glob("*.yaml")))


def _find(name: str, beside: Path) -> Path:
    if (beside / name).is_file():
        return beside / name
    if name not in _shipped():
        raise InputError(f"{name}: no such recipe file, and no study of that name ({', '.join(_shipped())})")
    return _shipped()[name]


def _read(path: Path, depth: int) -> dict[str, Any]:
    content = read_yaml(path, "recipe", yaml.SafeLoader)
    if not isinstance(content, dict) or not all(isinstance(content.get(key, {}), dict) for key in ("base", "grid")):
        raise InputError(f"{path}: a recipe is a YAML mapping, and so are its `base` and `grid`")
    if depth > _MAX_EXTENDS:
        raise InputError(f"{path}: recipes extend each other in a circle, or more than {_MAX_EXTENDS} deep")
    parent = _read(_find(str(content.pop("extends")), path.parent), depth + 1) if "extends" in content else {}
    if "cases" in parent and "cases" not in content:
        parent["cases"] = [case for case in parent["cases"] if _applies(case, content.get("grid", {}))]
    return parent | content | {key: parent.get(key, {}) | content.get(key, {}) for key in ("base", "grid")}


def _applies(case: dict[str, Any], new_axes: dict[str, Any]) -> bool:
    """False for an inherited case whose grid point the extending recipe has dropped."""
    conditions = case.get("when", {}).items()
    return all(str(label) in _axis(**new_axes[axis]).values for axis, label in conditions if axis in new_axes)


def _axis(key: str, values: list[Any] | dict[Any, Any]) -> Axis:
    pairs = [(value, value) for value in values] if isinstance(values, list) else values.items()
    return Axis(key, {str(label): value for label, value in pairs})


def _require_keys(entry: dict[str, Any], kind: type) -> dict[str, Any]:
    known = [each.name for each in fields(kind)]
    if unknown := [key for key in entry if key not in known]:
        raise InputError(f"unknown key {unknown[0]!r}; the keys here are {', '.join(known)}")
    return entry


def _checked(recipe: Recipe) -> Recipe:
    counts = [recipe.seeds, recipe.threads, *(case.seeds for case in recipe.cases if case.seeds not in (None, 0))]
    if not all(isinstance(count, int) and count >= 1 for count in counts):
        raise InputError("seeds and threads must be whole numbers of at least 1")
    for key, names in {"suites": recipe.suites, "seeded": recipe.seeded}.items():
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise InputError(f"{key} must be a list of names")
    if not isinstance(recipe.nonce_size, int) or not 1 <= recipe.nonce_size <= MAX_PAIRS // 2:
        raise InputError(f"nonce_size must be a whole number from 1 to {MAX_PAIRS // 2:,}")
    if not isinstance(recipe.rsa_sentences, int) or recipe.rsa_sentences < 0:
        raise InputError("rsa_sentences must be a whole number; 0 turns the analysis off")
    if recipe.analysis not in ANALYSES:
        raise InputError(f"unknown analysis {recipe.analysis!r}; choose from {', '.join(ANALYSES)}")
    if not recipe.grid or not all(axis.values for axis in recipe.grid.values()):
        raise InputError("the grid needs an axis, and each axis a value")
    probes = recipe.probes
    if recipe.analysis == "hierarchy" and (not probes or probes.when):
        raise InputError("the hierarchy analysis needs `probing`, for all runs")
    columns = [_RESULT_COLUMNS, COLUMNS * bool(probes), ANALYSES[recipe.analysis].columns]
    if taken := [name for name in recipe.grid if name in " ".join(columns).split()]:
        raise InputError(f"an axis cannot be called {taken[0]}, which is a column of the results")
    for axis, label in (condition for case in recipe.cases for condition in case.when.items()):
        recipe.require_labels(axis, [str(label)])
    if probes and (unknown := [axis for axis in probes.when if axis not in recipe.grid]):
        raise InputError(f"probing: the study has no axis {unknown[0]!r}; its axes are {', '.join(recipe.grid)}")
    return recipe
