"""Raw text through spaCy, with as little work as gives the same rows."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any

lazy from thinc.api import use_ops

from datamodules.agreement.rows import Parsed
from datamodules.errors import InputError
from datamodules.mining.dependencies import Harvest, Rules, could_agree
from datamodules.treebanks.spacy_labels import heads_of, load_pipeline

_BOUNDARY = re.compile(
    r"""[.!?]["'\u201d\u2019)\]]* (?=["'\u201c\u2018(\[]?[A-Z0-9\u00c0-\u00de])|(?<= )[.!?] (?=\w)"""
)
_INITIALS = re.compile(r"(?:[A-Za-z]\.)+")
_ABBREVIATIONS = {
    "No.",
    "no.",
    "pp.",
    "vol.",
    "Vol.",
    "al.",
    "ca.",
    "cf.",
    "approx.",
    "Lt.",
    "Col.",
    "Capt.",
    "Sgt.",
    "Sr.",
}
_BATCH, _SENTENCES_AT_ONCE = 128, 4000


class Miner:
    """Cuts sentences by rule, tags them sorted by length, and parses only those whose tags allow a row."""

    def __init__(self, model: str) -> None:
        with use_ops("numpy", use_blis=False):  # numpy's own BLAS has kernels for AVX-512, and spaCy's lacks them
            self.pipeline = load_pipeline(model)
        if "tagger" not in self.pipeline.pipe_names or "VBZ" not in self.pipeline.get_pipe("tagger").labels:
            raise InputError(f"the spaCy pipeline {model} gives no Penn tags; mining needs an English one")
        self.abbreviations = {word for word in self.pipeline.tokenizer.rules if word.endswith(".")} | _ABBREVIATIONS

    def harvest(self, paragraphs: Iterable[str], rules: Rules) -> Harvest:
        harvest, texts = Harvest(), (text for each in paragraphs for text in self.sentences(each))
        while some := list(islice(texts, _SENTENCES_AT_ONCE)):
            fitting = (
                text for text in some if text.count(" ") < rules.max_words and len(text) <= self.pipeline.max_length
            )
            documents = map(self.pipeline.make_doc, fitting)
            short = [each for each in documents if len(each) <= rules.max_words]
            harvest.too_long += len(some) - len(short)
            self._add(short, harvest, rules)
        return harvest

    def _add(self, documents: list[Any], harvest: Harvest, rules: Rules) -> None:
        before_parser = self.pipeline.pipe_names[: self.pipeline.pipe_names.index("parser")]
        self._annotate(documents, dict.fromkeys([*before_parser, "tagger"]))
        promising = []
        for document in documents:
            harvest.count([word.text for word in document], tags := [word.tag_ for word in document])
            if could_agree(tags):
                promising.append(document)
        self._annotate(promising, ["parser"])
        for sentence in (sentence for document in promising for sentence in document.sents):
            harvest.search(as_parsed(sentence), rules)

    def sentences(self, paragraph: str) -> Iterator[str]:
        start = 0
        for boundary in _BOUNDARY.finditer(paragraph):
            last_word = paragraph[max(0, boundary.start() - 20) : boundary.end() - 1].rpartition(" ")[2].lstrip("\"'([")
            if last_word not in self.abbreviations and not _INITIALS.fullmatch(last_word):
                yield paragraph[start : boundary.end() - 1]
                start = boundary.end()
        yield paragraph[start:]

    def _annotate(self, documents: list[Any], components: Iterable[str]) -> None:
        stream: Iterable[Any] = sorted(documents, key=len)
        for name in components:
            component = self.pipeline.get_pipe(name)
            stream = component.pipe(stream, batch_size=_BATCH) if hasattr(component, "pipe") else map(component, stream)
        for _ in stream:  # the components write into the documents
            pass


@cache
def miner(model: str) -> Miner:
    return Miner(model)


def as_parsed(sentence: Any) -> Parsed:
    """From a span of spaCy's."""
    heads = heads_of(sentence)
    return Parsed(
        [word.text for word in sentence], [word.tag_ for word in sentence], heads, [word.dep_ for word in sentence]
    )
