"""How codes and numbers read in a report."""

import math
from collections.abc import Mapping
from typing import Any

_NAMES = {
    "lstm": "LSTM",
    "gru": "GRU",
    "onlstm": "ON-LSTM",
    "decay": "Decay RNN",
    "decay-slacked": "slacked Decay RNN",
    "decay-ablated": "ablated Decay RNN",
    "elman": "Elman",
    "lm": "language model",
    "mlm": "masked language model",
    "transformer": "Transformer",
    "grammaticality": "classifier",
    "number": "number predictor",
    "inflection": "verb inflector",
    "srl": "role labeller",
    "subject_number": "subject number",
    "last_intervening": "last intervening noun",
}
BASELINES = {
    "accuracy_nearest_noun": "nearest noun",
    "accuracy_first_noun": "first noun",
    "accuracy_majority": "majority",
}


def name_of(code: str) -> str:
    return _NAMES.get(code, code)


def share(value: float, digits: int = 3) -> str:
    """A number from 0 to 1 as papers print it: .947."""
    return f"{value:.{digits}f}".removeprefix("0").replace("-0.", "-.")


def with_interval(row: Any, digits: int = 3) -> str:
    if row is None:
        return "n/a"
    if math.isnan(row.low):
        return share(row.value, digits)
    return f"{share(row.value, digits)} [{share(row.low, digits)}, {share(row.high, digits)}]"


def score_text(metric: str, value: float) -> str:
    return f"{value:.1f}" if metric.startswith(("perplexity", "bleu")) else share(value)


def is_synthetic(data_class: str) -> bool:
    return data_class.endswith("ConstructedDataModule")


def model_facts(provenance: Mapping[str, Any]) -> dict[str, str]:
    return {
        f"model {name}": ", ".join(f"{key.replace('_', ' ')}: {value}" for key, value in known.items() if value)
        for name, known in provenance["models"].items()
    }


def provenance_facts(provenance: Mapping[str, Any]) -> dict[str, str]:
    """The data and the versions, without any path."""
    facts = {name: f"SHA-256 {checksum}" for name, checksum in provenance.get("data", {}).items()}
    return facts | {"versions": ", ".join(f"{name} {version}" for name, version in provenance["versions"].items())}
