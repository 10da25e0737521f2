"""CFQ as its authors publish it: dataset.json, and beside it a folder of splits that list its rows."""

import re
import string
from pathlib import Path

import ijson

from datamodules.cache import Arrays, cached_arrays, code_version, digest
from datamodules.compositional.examples import MAX_EXAMPLES, Example
from datamodules.errors import InputError
from datamodules.files import read_whole
from datamodules.json_files import parse_json

_PARTS = {"train": "trainIdxs", "dev": "devIdxs", "test": "testIdxs"}
_FIELDS = "questionPatternModEntities", "sparqlPatternModEntities"
_MARK = re.compile(f"([{re.escape(string.punctuation)}])")
_LARGEST_SPLIT = 100 * MAX_EXAMPLES  # characters


def files_of(split: Path) -> list[Path]:
    if not (rows := split.absolute().parent.with_name("dataset.json")).is_file():
        raise InputError(f"{split}: a JSON file must be one of CFQ's splits, with dataset.json beside its folder")
    return [rows, split]


def read_split(rows: Path, split: Path, rows_hash: str) -> dict[str, list[Example]]:
    """The gigabytes of `rows` are read once, as a stream; the cache keeps their two texts."""
    texts = cached_arrays(digest(rows_hash, code_version("compositional/cfq.py")), lambda: _texts(rows))
    examples = list(map(Example, texts["sources"], texts["targets"], strict=True))
    listed = parse_json(split, read_whole(split, _LARGEST_SPLIT))
    try:
        numbers = {part: listed[key] for part, key in _PARTS.items()}
        if all(type(row) is int and 0 <= row < len(examples) for each in numbers.values() for row in each):
            return {part: [examples[row] for row in each] for part, each in numbers.items()}
    except KeyError, TypeError:
        pass
    raise InputError(f"{split}: a split has {', '.join(_PARTS.values())}, which list rows below {len(examples):,}")


def _texts(rows: Path) -> Arrays:
    """Tokenised as by the authors' preprocess.py, which all published scores assume."""
    sources, targets = list[str](), list[str]()
    try:
        with rows.open("rb") as file:
            for row in ijson.items(file, "item", use_float=True):  # else a number of 5,000 digits crashes ijson
                question, query = (row[field] for field in _FIELDS)
                sources.append(" ".join(_MARK.sub(r" \1 ", question).split()))
                tokens = query.replace("count(*)", "count ( * )").split()
                targets.append(" ".join(re.sub(r"^m\.", "m_", token.removeprefix("ns:")) for token in tokens))
                if not sources[-1] or not tokens:
                    raise InputError(f"{rows}: row {len(targets) - 1} has an empty question or query")
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{rows}: at row {len(targets)}, this is not JSON in UTF-8 without a BOM ({cause})") from None
    except KeyError, TypeError, AttributeError:
        raise InputError(f"{rows}: row {len(targets)} is no JSON object with {' and '.join(_FIELDS)}") from None
    return {"sources": sources, "targets": targets}
