"""Gives the sentences of UD English EWT the trees and semantic roles that PropBank releases without their words."""

import re
import tarfile
import zlib
from dataclasses import replace
from pathlib import Path

from datamodules.archives import open_gzip
from datamodules.errors import InputError
from datamodules.treebanks.annotated import ANCESTORS, Annotated
from datamodules.treebanks.brackets import parse_tree

_MEMBER = re.compile(r".*/data/google/ewt/(\w+)/00/(.+)\.xml\.gold_skel")
_SENTENCE, _TAG, _PARSE, _ROLESET, _FIRST_SPAN = 1, 4, 5, 7, 8  # columns
_FEW = 4  # tags that the two releases may simply disagree on


class Skeletons:
    """The release's sentences by their identifiers in UD, read from its archive without unpacking it."""

    def __init__(self, archive: Path) -> None:
        self.archive, self.texts = archive, dict[str, str]()
        try:
            with open_gzip(archive) as unpacked, tarfile.open(fileobj=unpacked, mode="r|") as members:
                for member in members:
                    name = _MEMBER.fullmatch(member.name)
                    if name and member.isfile() and not member.issparse() and (file := members.extractfile(member)):
                        for text in filter(str.strip, re.split(r"\n\s*\n", file.read().decode())):
                            self.texts[f"{name[1]}-{name[2]}-{int(text.split()[_SENTENCE]) + 1:04}"] = text.strip()
        except (tarfile.TarError, OSError, EOFError, ValueError, IndexError, zlib.error) as error:
            raise InputError(f"{archive}: the archive is damaged ({error})") from None
        if not self.texts:
            raise InputError(f"{archive}: the archive has no data/google/ewt")

    def join(self, sentence: Annotated) -> Annotated:
        """A sentence without a skeleton that fits its length and its tags keeps its dependencies alone."""
        rows = [line.split() for line in self.texts.get(sentence.identifier, "").splitlines()]
        other_tags = sum(row[_TAG] != tag for row, tag in zip(rows, sentence.labels["xpos"], strict=False))
        if len(rows) != len(sentence.words) or other_tags > max(_FEW, len(rows) / 3):
            return sentence
        brackets = "".join(row[_PARSE].replace("*", f"({row[_TAG]} word)") for row in rows)
        tree = parse_tree(sentence.path, sentence.line, brackets)
        places = [place for place, row in enumerate(rows) if row[_ROLESET] != "-"]
        spans = list(zip(*rows, strict=True))[_FIRST_SPAN:]
        return replace(
            sentence,
            labels=sentence.labels | {name: tree.labels[name] for name in ANCESTORS},
            predicates=list(zip(places, map(_bio_tags, spans), strict=True)),
            phrases=tree.phrases,
        )


def _bio_tags(cells: tuple[str, ...]) -> list[str]:
    """From cells like (ARG0*, * and *)."""
    tags, inside = [], "O"
    for cell in cells:
        role = cell.strip("(*)")
        tags.append(f"B-{role}" if role else inside)
        inside = "O" if cell.endswith(")") else f"I-{role}" if role else inside
    return tags
