"""Reads the released sets of Marvin & Linzen 2018: their pickles, and the text files of CLAMS (Mueller et al. 2020)."""

import pickle
import re
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from datamodules.errors import InputError
from datamodules.files import read_lines
from datamodules.suites.suite import MAX_PAIRS, MAX_SUITE_CHARACTERS, Suite, tidy
from datamodules.suites.template_files import shipped_templates
from datamodules.suites.templates import BREAKDOWNS
from datamodules.tables.delimited import unquoted

GENERATED = "marvin-linzen-frequent"

# The released files' names, less _anim or _inanim.
CONSTRUCTIONS = {
    "simple_agrmt": "simple",
    "sent_comp": "in-complement",
    "vp_coord": "short-coordination",
    "long_vp_coord": "long-coordination",
    "prep": "across-pp",
    "subj_rel": "across-subject-relative",
    "obj_rel_across": "across-object-relative",
    "obj_rel_no_comp_across": "across-object-relative-no-that",
    "obj_rel_within": "in-object-relative",
    "obj_rel_no_comp_within": "in-object-relative-no-that",
    "simple_reflexives": "reflexive-simple",
    "reflexive_sent_comp": "reflexive-in-complement",
    "reflexives_across": "reflexive-across-relative",
    "simple_npi": "npi-simple",
    "npi_across": "npi-across-relative",
}
_NPI_VARIANTS = ("intrusive", "unlicensed")  # a triple's second and third sentence
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_CLAMS_LINE = re.compile(r"\s*(true|false) *\t(.*)", re.IGNORECASE)


class _PlainDataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only plain data is read")


def read_pickle(path: Path) -> Suite:
    """A mapping from sub-condition to tuples of sentences, the grammatical one first. A triple makes two pairs."""
    construction, variant = labels_of(path)
    rows = []
    for key, tuples in _unpickle(path).items():
        # A key names the agreeing noun's number first, wherever that noun stands.
        numbers = [word[0].upper() for word in key.split("_") if word in ("sing", "plur")]
        in_order = "".join(reversed(numbers) if re.search("(^|-)in-", construction) else numbers)
        for good, *others in tuples:
            for label, bad in zip(_NPI_VARIANTS if len(others) == 2 else [variant], others, strict=True):
                rows.append((tidy(good), tidy(bad), construction, label, in_order))
    items = pd.DataFrame(rows, columns=["good", "bad", "construction", "variant", "numbers"])
    design = shipped_templates(GENERATED).design().drop(columns="variant").drop_duplicates()
    design = design[design["construction"] == construction]
    if len(design) == 1:  # the NPI sets, whose nouns are all plural
        items["numbers"] = design["numbers"].item()
    if len(design) and items["numbers"].isin(design["numbers"]).all():
        items = items.merge(design, how="left")
    return Suite(
        path.stem, items, [each for each in BREAKDOWNS if {*each} <= {*items}], "construction", about_verbs=True
    )


def is_clams(path: Path) -> bool:
    return bool(_CLAMS_LINE.match(next((line for line in read_lines(path) if line.strip()), "")))


def read_clams(path: Path) -> Suite:
    """Each False line makes a pair with the True line before it."""
    rows: list[tuple[object, ...]] = []
    labels, good, unpaired = labels_of(path), "", 0  # the last is the line of a True that has no False yet
    for line, text in enumerate(read_lines(path), 1):
        if not text.strip():
            continue
        if not (match := _CLAMS_LINE.match(text)):
            raise InputError.at(path, line, "expected True or False, a tab, and a sentence")
        if "\t" in (sentence := match[2].strip()):
            raise InputError.at(path, line, "expected two columns: True or False, and a sentence")
        sentence = tidy(unquoted(sentence))
        if match[1].lower() == "false":
            if not rows and not unpaired:
                raise InputError.at(path, line, "a False line comes before any True line")
            rows.append((good, sentence, *labels, line))
            unpaired = 0
        else:
            rows += [(good, "", *labels, unpaired)] * bool(unpaired)
            good, unpaired = sentence, line
    rows += [(good, "", *labels, unpaired)] * bool(unpaired)
    items = pd.DataFrame(rows, columns=["good", "bad", "construction", "variant", "line"])
    return Suite(path.stem, items, [("construction",), ("construction", "variant")], "construction", about_verbs=True)


def labels_of(path: Path) -> tuple[str, str]:
    """The construction and the variant that a released file's name stands for."""
    stem, variant = path.stem.removesuffix("_anim"), "animate"
    if stem.endswith("_inanim"):
        stem, variant = stem.removesuffix("_inanim"), "inanimate"
    return (CONSTRUCTIONS[stem], variant) if stem in CONSTRUCTIONS else (path.stem, "")


def _unpickle(path: Path) -> dict[str, list[tuple[str, ...]]]:
    try:
        with path.open("rb") as file:
            content: Any = _PlainDataOnly(file, encoding="utf-8").load()
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(f"{path}: this pickle is refused: {error}") from None
    shape = InputError(f"{path}: expected a mapping from names to lists of sentence pairs or triples")
    if not isinstance(content, dict) or not all(isinstance(each, list) for each in content.values()):
        raise shape
    if not 0 < sum(map(len, content.values())) <= MAX_PAIRS:
        raise InputError(f"{path}: a suite has from 1 to {MAX_PAIRS:,} pairs")
    for key, tuples in content.items():
        if not all(isinstance(each, tuple | list) and len(each) in (2, 3) for each in tuples):
            raise shape
        if not isinstance(key, str) or not all(isinstance(text, str) for each in tuples for text in each):
            raise shape
    texts = [text for tuples in content.values() for each in tuples for text in each]
    # A pickle can repeat a long text in a few bytes.
    if sum(map(len, texts)) > MAX_SUITE_CHARACTERS:
        raise InputError(f"{path}: a suite may have {MAX_SUITE_CHARACTERS:,} characters")
    if any(not text.isascii() and _SURROGATE.search(text) for text in texts):
        raise InputError(f"{path}: the text holds half of a surrogate pair, which is no character")
    return content
