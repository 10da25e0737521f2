"""Reads test suites in SyntaxGym's JSON format (Gauthier et al. 2020)."""

from pathlib import Path
from typing import Any

import pandas as pd

from datamodules.errors import InputError
from datamodules.files import read_whole
from datamodules.json_files import parse_json
from datamodules.suites.formulas import Formula
from datamodules.suites.suite import RegionItem, RegionSuite, tidy

MAX_CHARACTERS = 100_000_000


def read_syntaxgym(path: Path) -> RegionSuite:
    """One file. SyntaxGym calls it a suite; here it is a `paradigm`, since several make up a suite."""
    content = parse_json(path, read_whole(path, MAX_CHARACTERS))
    try:
        if (metric := content.get("meta", {}).get("metric", "sum")) != "sum":
            raise InputError(f'the metric is {metric!r}, but only "sum" is supported')
        texts = [each if isinstance(each, str) else each["formula"] for each in content["predictions"]]
        predictions = tuple(map(Formula, texts))
        if not predictions or not content["items"]:
            raise InputError("a suite needs an item and a prediction")
        regions = [_item(item, predictions) for item in content["items"]]
        numbers = [str(item["item_number"]) for item in content["items"]]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        cause = f"it lacks the key {error}" if isinstance(error, KeyError) else "it is shaped otherwise"
        raise InputError(f"{path}: this is no SyntaxGym suite: {cause}. Pairs in JSON go in a .jsonl file") from None
    items = pd.DataFrame({"paradigm": path.stem, "item_number": numbers})
    return RegionSuite(path.stem, items, [("paradigm",)], "paradigm", regions=regions)


def _number(value: Any) -> int:
    if not float(value).is_integer():
        raise InputError(f"a region's number is {value!r}, which is not whole")
    return int(value)


def _item(item: dict[str, Any], predictions: tuple[Formula, ...]) -> RegionItem:
    name, conditions = f"item {item['item_number']}", {}
    for condition in item["conditions"]:
        label, listed = condition["condition_name"].strip(), condition["regions"]
        regions = dict(sorted((_number(region["region_number"]), tidy(region["content"])) for region in listed))
        if label in conditions or len(regions) < len(listed):
            raise InputError(f"{name} has the condition {label}, or a region of it, twice")
        conditions[label] = regions
    for label, number in (region for formula in predictions for region in formula.regions):
        if label not in conditions or (number is not None and number not in conditions[label]):
            raise InputError(f"a prediction needs region {number or '*'} of the condition {label}, which {name} lacks")
    return RegionItem(conditions, predictions)
