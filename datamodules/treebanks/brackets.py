"""Reads Penn Treebank brackets into each word's tag, the three phrase labels above it, and the phrases' spans."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from nltk import Tree

from datamodules.errors import InputError
from datamodules.treebanks.annotated import ANCESTORS, Annotated

MAX_DEPTH = 400
MAX_BRACKETS = 50_000  # in one tree
NO_ANCESTOR = "NONE"

_WRAPPERS = ("", "TOP", "ROOT", "VROOT", "S1")
_COMMENT_STARTS = ("#", ";", "%", "*x*")
_BRACKET = re.compile(r"(?<!\\)[()]|(?<=\s\\)\)")  # \( is a character, unless the backslash is the whole word
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPE = re.compile(r"-[LR][RSC]B-|\\([/*()])", re.IGNORECASE)
_PHRASE = re.compile(r"-[^-]+-|.[^-=|]*")


def read_brackets(path: Path, lines: Iterable[str]) -> Iterator[Annotated]:
    """Trees may span lines or share one."""
    pieces: list[str] = []
    depth = start = count = 0
    for number, line in enumerate(lines, 1):
        if not depth and line.lstrip().startswith(_COMMENT_STARTS):
            continue
        done = 0
        for bracket in _BRACKET.finditer(line):
            if not depth:
                _require_blank(path, number, line[done : bracket.start() + (bracket[0] == ")")], start)
                start, count, done = number, 0, bracket.start()
            depth, count = depth + (1 if bracket[0] == "(" else -1), count + 1
            if depth > MAX_DEPTH or count > MAX_BRACKETS:
                limits = f"is deeper than {MAX_DEPTH} or has over {MAX_BRACKETS:,} brackets"
                raise InputError.at(path, start, f"the tree that starts here lacks a closing bracket, or {limits}")
            if not depth:
                yield parse_tree(path, start, "".join([*pieces, line[done : bracket.end()]]))
                pieces, done = [], bracket.end()
        if depth:
            pieces.append(line[done:])
        else:
            _require_blank(path, number, line[done:], start)
    if depth:
        raise InputError.at(path, start, "the tree that starts here lacks a closing bracket")


def parse_tree(path: Path, line: int, text: str) -> Annotated:
    """Drops the outer wrapper, traces and function tags, and undoes escapes. A unary chain counts as levels."""
    words, tags, above = list[str](), list[str](), list[tuple[str, ...]]()
    phrases, starts = list[tuple[int, int]](), list[int]()
    sentence = Annotated(path, line, "", words, {"xpos": tags}, phrases=phrases)
    try:
        tree = Tree.fromstring(text.replace(" \\)", " \\ )"))
    except ValueError as error:
        raise InputError.at(path, line, f"the tree is malformed: {str(error).splitlines()[0][:200]}") from None
    waiting: list[tuple[Tree, tuple[str, ...], bool] | None] = [(tree, (NO_ANCESTOR,) * len(ANCESTORS), True)]
    while waiting:
        if (entry := waiting.pop()) is None:  # a phrase ends here
            phrases.append((starts.pop(), len(words)))
            continue
        node, ancestors, outermost = entry
        label, leaves = node.label(), [child for child in node if isinstance(child, str)]
        if not node or (leaves and len(node) > 1):
            shown = " ".join([label, *leaves])[:80]
            raise sentence.fault(f"has a node, ({shown} ...), that holds neither phrases nor exactly one word")
        if leaves:
            if label.upper() != "-NONE-":
                words.append(_unescape(leaves[0]))
                tags.append(label)
                above.append(ancestors)
        elif outermost and label.upper() in _WRAPPERS:
            waiting += [(child, ancestors, len(node) == 1) for child in reversed(node)]
        elif label in _WRAPPERS or not (phrase := _PHRASE.match(label)):
            raise sentence.fault("has a root or a nameless node inside it; a bracket is missing")
        else:
            starts.append(len(words))
            waiting += [None, *((child, (phrase[0], *ancestors[:-1]), False) for child in reversed(node))]
    sentence.labels.update(zip(ANCESTORS, zip(*above, strict=True), strict=False))
    return sentence


def _unescape(word: str) -> str:
    return '"' if word in ("``", "''") else _ESCAPE.sub(lambda found: found[1] or _ESCAPES[found[0].upper()], word)


def _require_blank(path: Path, line: int, text: str, last_start: int) -> None:
    if text := text.strip():
        hint = f"the tree at line {last_start} may close too early" if last_start else "a comment must start with #"
        raise InputError.at(path, line, f"{text[:40]!r} stands outside any tree; {hint}")
