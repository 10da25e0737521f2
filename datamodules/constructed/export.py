"""Generated sentences in Linzen's columns, in CoNLL-U and as bracketed trees."""

from collections.abc import Iterable

import pandas as pd
from conllu import Metadata, TokenList
from conllu import Token as ConlluToken

from datamodules.agreement.rows import LINZEN_COLUMNS, Parsed, linzen_row
from datamodules.constructed.lexicon import Token
from datamodules.constructed.sentence import Sentence

_PRESENT_TENSE = {"Person": "3", "Tense": "Pres", "VerbForm": "Fin"}
_FEATURES_BY_TAG = {
    "NN": {"Number": "Sing"},
    "NNS": {"Number": "Plur"},
    "NNP": {"Number": "Sing"},
    "VBZ": {"Mood": "Ind", "Number": "Sing", **_PRESENT_TENSE},
    "VBP": {"Mood": "Ind", "Number": "Plur", **_PRESENT_TENSE},
}


def linzen_table(sentences: Iterable[Sentence]) -> pd.DataFrame:
    """Describe each target dependency in the 18 columns of Linzen, Dupoux and Goldberg (2016).

    Unlike in their corpus, no rare word is replaced by its tag: ``sentence`` equals ``orig_sentence``.
    """
    return pd.DataFrame([_linzen_row(sentence) for sentence in sentences], columns=list(LINZEN_COLUMNS))


def to_conllu(sentences: Iterable[Sentence]) -> str:
    """Write sentences as CoNLL-U, with the target dependency in each one's comment lines."""
    return "".join(_token_list(sentence, number).serialize() for number, sentence in enumerate(sentences, 1))


def to_brackets(sentences: Iterable[Sentence]) -> str:
    """Write sentences as bracketed trees, one to a line."""
    return "".join(f"{sentence.tree.pformat(margin=10**9)}\n" for sentence in sentences)


def _linzen_row(sentence: Sentence) -> dict[str, object]:
    parsed = Parsed(sentence.words, sentence.tags, sentence.heads, sentence.relations)
    return linzen_row(parsed, sentence.subject_index - 1, sentence.verb_index - 1)


def _token_list(sentence: Sentence, number: int) -> TokenList:
    arcs = zip(sentence.tokens, sentence.heads, sentence.relations, strict=True)
    rows = [
        ConlluToken(
            id=index,
            form=token.word,
            lemma=token.lemma,
            upos=token.upos,
            xpos=token.tag,
            feats=_features(token),
            head=head,
            deprel=relation,
            deps=None,
            misc=None,
        )
        for index, (token, head, relation) in enumerate(arcs, 1)
    ]
    comments = Metadata(
        sent_id=str(number),
        text=" ".join(sentence.words),
        subject_index=str(sentence.subject_index),
        verb_index=str(sentence.verb_index),
        attractors=str(sentence.attractors),
    )
    return TokenList(rows, comments)


def _features(token: Token) -> dict[str, str] | None:
    if token.tag == "PRP":
        return {"Number": "Plur" if token.word == "they" else "Sing", "Person": "3"}
    return _FEATURES_BY_TAG.get(token.tag)
