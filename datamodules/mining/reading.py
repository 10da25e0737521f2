"""The user's files as a stream of paragraphs, or of gold trees."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

from datamodules.agreement.corpus import PENN_TAGS
from datamodules.agreement.rows import Parsed
from datamodules.errors import InputError
from datamodules.files import read_lines
from datamodules.sources import locate
from datamodules.treebanks.annotated import Annotated
from datamodules.treebanks.conllu_format import read_conllu
from datamodules.treebanks.files import NO_DATA, file_format

_LINES_LOOKED_AT = 500
_WIDEST_WRAP = 100
_SENTENCE_END = re.compile(r"[.!?][\"')\u201d\u2019]*\s*$")
_INNER_END = re.compile(r"[a-z][.!?][\"')\u201d\u2019]* +[\"\u201c]?[A-Z]")
_LONGEST_PARAGRAPH = 1000  # wrapped lines
# For a treebank without Penn tags. Nouns and verbs get theirs from their features.
_PENN_BY_UPOS = {
    "ADJ": "JJ",
    "ADP": "IN",
    "ADV": "RB",
    "CCONJ": "CC",
    "DET": "DT",
    "INTJ": "UH",
    "NUM": "CD",
    "PART": "RP",
    "PRON": "PRP",
    "PROPN": "NNP",
    "PUNCT": ".",
    "SCONJ": "IN",
    "SYM": "SYM",
    "VERB": "VB",
    "AUX": "VB",
}


def input_files(names: Sequence[str]) -> dict[Path, bool]:
    """For each file, whether it is CoNLL-U. A folder gives all its files, or if it has CoNLL-U, only those."""
    files = {}
    for path in map(locate, names):
        inside = [each for each in sorted(path.rglob("*")) if each.is_file() and not NO_DATA.match(each.name)]
        inside = [each for each in inside if not any(part.startswith(".") for part in each.relative_to(path).parts)]
        if path.is_dir() and not inside:
            raise InputError(f"{path}: the folder is empty")
        formats = {file: file_format(file) for file in inside or [path]}
        if "conllu" in formats.values():
            formats = {file: kind for file, kind in formats.items() if kind == "conllu"}
        for file, kind in formats.items():
            if kind == "brackets" or (kind == "table" and {".csv", ".tsv", ".xlsx"} & {*file.suffixes}):
                raise InputError(f"{file}: this is {'a table' if kind == 'table' else kind}, not text or CoNLL-U")
            files[file] = kind == "conllu"
    return files


def paragraphs(path: Path) -> Iterator[str]:
    """No sentence spans two. They are lines, unless the text is wrapped at a margin."""
    lines = read_lines(path)
    top = list(islice(lines, _LINES_LOOKED_AT))
    first, lines = next((line.strip() for line in top if line.strip()), ""), chain(top, lines)
    if first.startswith("<doc "):
        lines = (line for line in lines if not line.startswith(("<doc ", "</doc>")))
    elif first.startswith('{"'):
        lines = _json_texts(path, lines)
    elif _is_wrapped([line for line in top if line.strip()]):
        lines = _unwrapped(lines)
    return (" ".join(words) for line in lines if (words := line.split()))


def gold_trees(path: Path) -> Iterator[Parsed]:
    for sentence in read_conllu(path, read_lines(path)):
        sentence.check()
        if sentence.heads is None or not all(relations := sentence.labels.get("deprel", [None])):
            raise sentence.fault("lacks heads or relations; give the plain text instead, to have it parsed")
        words = ["_".join(word.split()) for word in sentence.words]
        tags = [_penn_tag(sentence, place) for place in range(len(words))]
        yield Parsed(words, tags, sentence.heads, [str(relation).lower() for relation in relations])


def _json_texts(path: Path, lines: Iterable[str]) -> Iterator[str]:
    """WikiExtractor's --json."""
    for number, line in enumerate(lines, 1):
        try:
            yield from json.loads(line)["text"].splitlines() if line.strip() else ()
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError.at(path, number, 'the line is no JSON object with a "text"') from None


def _is_wrapped(lines: Sequence[str]) -> bool:
    """Short lines, most of which break off, while sentences end inside them."""
    if max(map(len, lines), default=0) > _WIDEST_WRAP:
        return False
    ended, inner = (sum(bool(pattern.search(line)) for line in lines) for pattern in (_SENTENCE_END, _INNER_END))
    return ended <= len(lines) / 2 and inner > len(lines) / 20


def _unwrapped(lines: Iterable[str]) -> Iterator[str]:
    for is_empty, run in groupby(lines, str.isspace):
        while not is_empty and (some := list(islice(run, _LONGEST_PARAGRAPH))):
            yield " ".join(some)


def _penn_tag(sentence: Annotated, place: int) -> str:
    def label(name: str) -> str:
        return (sentence.labels[name][place] or "").upper() if name in sentence.labels else ""

    if (given := label("xpos")) in PENN_TAGS or (given and not any(map(str.isalnum, given))):
        return given
    if label("upos") == "NOUN":
        return {"SING": "NN", "PLUR": "NNS", "PTAN": "NNS"}.get(label("feats.Number"), "XX")
    if (label("feats.Tense"), label("feats.VerbForm")) == ("PRES", "FIN"):
        return "VBZ" if (label("feats.Number"), label("feats.Person")) == ("SING", "3") else "VBP"
    return _PENN_BY_UPOS.get(label("upos"), "XX")
