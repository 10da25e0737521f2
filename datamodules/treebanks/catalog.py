"""From a treebank's name or path to its sentences, read once and then kept in the cache."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path

from tqdm.auto import tqdm

from datamodules.cache import cached_arrays, cached_path, code_version, digest
from datamodules.errors import InputError
from datamodules.files import read_lines, sha256
from datamodules.sources import locate
from datamodules.treebanks.annotated import Annotated
from datamodules.treebanks.files import Format, parts_of, stem, treebank_files
from datamodules.treebanks.spacy_labels import DEFAULT_PIPELINE, label_text, load_pipeline, pipeline_title
from datamodules.treebanks.treebank import Part, Treebank, as_arrays
lazy from datamodules.constructed import generate, to_brackets, to_conllu
lazy from datamodules.treebanks import brackets, conllu_format, word_tables
lazy from datamodules.treebanks.propbank import Skeletons

CONSTRUCTED_SENTENCES = 3000
SYNTHETIC = (
    "The data is synthetic: these sentences come from the project's own grammar. "
    "The numbers show the method at work and say nothing about natural English."
)

_GUM = "The phrase labels are model-labelled: GUM's bracketed trees are a parser's output from gold tags."
_SPACY = "All labels are model-labelled, by spaCy's {}. A score is agreement with that model, errors included."

Reader = Callable[[], Iterator[Annotated]]


def load_treebank(treebank: str | os.PathLike[str], *, spacy_model: str = DEFAULT_PIPELINE) -> Treebank:
    """Reads a treebank.

    Args:
        treebank: "ewt", "constructed", a data set's name, or a file or folder of CoNLL-U, bracketed trees, tables
            with a word to a row, or raw text.
        spacy_model: the name or folder of the spaCy pipeline that labels raw text.
    """
    root, files, archive, notices = _find(os.fspath(treebank))
    hashes, key = {name: sha256(file) for name, file in named_files(treebank).items()}, []
    readers: dict[Path, Reader] = {file: partial(_read, file, kind) for file, kind in files.items()}
    if "text" in files.values():
        pipeline = load_pipeline(spacy_model)
        readers = {file: partial(label_text, file, read_lines(file), pipeline) for file in files}
        notices.append(_SPACY.format(pipeline_title(pipeline)))
        key += [version("spacy"), *(sha256(file) for file in sorted(pipeline.path.rglob("*")) if file.is_file())]
    if any(kind == "brackets" and file.name.startswith("GUM_") for file, kind in files.items()):
        notices.append(_GUM)
    _pair_trees_with_arcs(readers, files)
    parts = parts_of(list(readers), root)

    def sentences() -> Iterator[tuple[Part, Annotated]]:
        skeletons = archive and Skeletons(archive)
        for (file, read), part in zip(readers.items(), parts, strict=True):
            sentence = None
            for sentence in tqdm(read(), f"Reading {file.name}", unit=" sentences", delay=2, leave=False, disable=None):
                yield part, skeletons.join(sentence) if skeletons else sentence
            if sentence is None:
                raise InputError.at(file, 1, "the file holds no sentence")

    key.append(code_version("files.py", "sequences.py", "splits.py", "tables/*.py", "treebanks/*.py"))
    arrays = cached_arrays(digest(hashes, key), lambda: as_arrays(sentences()))
    return Treebank.of_arrays(Path(os.path.abspath(treebank)).name, arrays, hashes, notices)


def named_files(treebank: str | os.PathLike[str]) -> dict[str, Path]:
    """The files behind a treebank, by their names within it."""
    root, files, archive, _ = _find(os.fspath(treebank))
    return {file.relative_to(root).as_posix(): file for file in files} | ({archive.name: archive} if archive else {})


def _find(name: str) -> tuple[Path, dict[Path, Format], Path | None, list[str]]:
    """The folder, its files, PropBank's archive if that is to be joined, and the notices."""
    built_in = "" if Path(name).exists() else name.lower()
    if built_in == "ewt":
        path, archive = locate("ud_english_ewt"), locate("propbank_ewt/propbank-release.tar.gz")
    else:
        path, archive = _constructed() if built_in == "constructed" else locate(name), None
    return (
        path if path.is_dir() else path.parent,
        treebank_files(path),
        archive,
        [SYNTHETIC] * (built_in == "constructed"),
    )


def _constructed() -> Path:
    def create(folder: Path) -> None:
        sentences = generate(CONSTRUCTED_SENTENCES, seed=1, attractors=[4, 3, 2, 1])
        folder.mkdir()
        (folder / "constructed.conllu").write_text(to_conllu(sentences), encoding="utf-8")
        (folder / "constructed.ptb").write_text(to_brackets(sentences), encoding="utf-8")

    code = code_version("constructed/*.*", "inflection.py", "treebanks/catalog.py")
    return cached_path(f"constructed/{digest(code, version('lemminflect'))}", create)


def _read(file: Path, kind: Format) -> Iterator[Annotated]:
    if kind == "table":
        return word_tables.read_word_table(file)
    return (conllu_format.read_conllu if kind == "conllu" else brackets.read_brackets)(file, read_lines(file))


def _pair_trees_with_arcs(readers: dict[Path, Reader], files: dict[Path, Format]) -> None:
    """NAME.conllu and NAME.ptb are two views of the same sentences."""
    views: dict[tuple[str, Format], list[Path]] = {}
    for file, kind in files.items():
        views.setdefault((stem(file), kind), []).append(file)
    for (name, kind), with_arcs in views.items():
        if kind == "conllu" and (with_trees := views.get((name, "brackets"))):
            if len(with_arcs) != len(with_trees):
                raise InputError(f"{with_arcs[0]}: it is unclear which of the files called {name} belong together")
            for arcs, trees in zip(with_arcs, with_trees, strict=True):
                readers[arcs] = partial(_joined, readers[arcs], readers.pop(trees))


def _joined(read_arcs: Reader, read_trees: Reader) -> Iterator[Annotated]:
    for arcs, tree in zip_longest(read_arcs(), read_trees()):
        if arcs is None or tree is None:
            raise (arcs or tree).fault("has no counterpart in the other file of the same name")
        if len(arcs.words) != len(tree.words) or _letters(arcs) != _letters(tree):
            raise arcs.fault(f"has other words than its tree in {tree.path}, line {tree.line}")
        filled = {name: labels for name, labels in arcs.labels.items() if any(labels)}
        yield replace(arcs, labels=tree.labels | filled, phrases=tree.phrases)


def _letters(sentence: Annotated) -> list[str]:
    """The two formats spell punctuation in different ways."""
    return ["".join(filter(str.isalnum, word.lower())) for word in sentence.words]
