"""A recipe's `probing` entry: which runs are probed, on what, and how."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from datamodules.errors import InputError
from datamodules.files import sha256
from datamodules.treebanks.catalog import named_files
from datamodules.treebanks.spacy_labels import DEFAULT_PIPELINE
from probes.options import Options

COLUMNS = "task layer sentence_id word_index word head_index head known gold predicted"  # no axis may be called so


@dataclass(frozen=True)
class Probing:
    """Each run is probed with its own seed."""

    treebank: str
    spacy_model: str
    when: dict[str, str]
    options: Options

    @classmethod
    def of(cls, entry: Mapping[str, Any]) -> Probing:
        keys = ["treebank", "spacy_model", "when", *(each.name for each in fields(Options) if each.name != "seed")]
        if not isinstance(entry, Mapping) or "treebank" not in entry or any(key not in keys for key in entry):
            raise InputError(f"probing needs a treebank, and its keys are {', '.join(keys)}")
        if not isinstance(entry.get("when", {}), Mapping):
            raise InputError("probing.when maps axes to labels, as in {cell: lstm}")
        when = {axis: str(label) for axis, label in entry.get("when", {}).items()}
        options = Options(**{key: value for key, value in entry.items() if key in keys[3:]})
        return cls(str(entry["treebank"]), str(entry.get("spacy_model", DEFAULT_PIPELINE)), when, options)

    def covers(self, point: Mapping[str, str]) -> bool:
        return all(point[axis] == label for axis, label in self.when.items())

    def identity(self) -> dict[str, Any]:
        """All that a run's probe results depend on, besides the run."""
        return asdict(self) | {"treebank": {name: sha256(file) for name, file in named_files(self.treebank).items()}}
