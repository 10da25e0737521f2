"""Has a spaCy pipeline label raw text with tags, features and dependencies."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm
lazy import spacy

from datamodules.errors import InputError
from datamodules.text.reading import keep_long_runs_whole
from datamodules.treebanks.annotated import Annotated
from datamodules.treebanks.conllu_format import feature_columns

DEFAULT_PIPELINE = "en_core_web_sm"
MAX_PARAGRAPH_CHARACTERS = 100_000


def load_pipeline(name: str) -> Any:
    try:
        pipeline = spacy.load(name, exclude=["ner", "lemmatizer"])
    except OSError, ValueError, AttributeError:
        raise InputError(
            f"raw text is labelled by spaCy, whose pipeline {name} cannot be loaded. Get it with "
            f"`python -m spacy download {DEFAULT_PIPELINE}`, or name another, or its folder, with --spacy-model"
        ) from None
    if "parser" not in pipeline.pipe_names:
        raise InputError(f"the spaCy pipeline {name} has no parser")
    keep_long_runs_whole(pipeline.tokenizer)
    return pipeline


def pipeline_title(pipeline: Any) -> str:
    return "{lang}_{name} {version}".format(**pipeline.meta)


def label_text(path: Path, lines: Iterable[str], pipeline: Any) -> Iterator[Annotated]:
    """A line is a sentence or a paragraph; no sentence spans two."""
    documents = pipeline.pipe(_paragraphs(path, lines), as_tuples=True, batch_size=32)
    for document, line in tqdm(documents, f"Labelling {path.name}", unit=" lines", delay=2, leave=False, disable=None):
        for words in document.sents:
            labels = {
                "upos": [word.pos_ or None for word in words],
                "xpos": [word.tag_ or None for word in words],
                "deprel": [word.dep_ for word in words],
                **feature_columns("feats", [str(word.morph) for word in words]),
            }
            yield Annotated(path, line, "", [word.text for word in words], labels, heads_of(words))


def heads_of(sentence: Any) -> list[int]:
    """For a span of spaCy's, each word's head as CoNLL-U numbers it: from 1, and 0 for the root."""
    return [0 if word.head.i == word.i else word.head.i - sentence.start + 1 for word in sentence]


def _paragraphs(path: Path, lines: Iterable[str]) -> Iterator[tuple[str, int]]:
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_PARAGRAPH_CHARACTERS:
            raise InputError.at(path, number, f"the line exceeds {MAX_PARAGRAPH_CHARACTERS:,} characters")
        if words := line.split():
            yield " ".join(words), number
