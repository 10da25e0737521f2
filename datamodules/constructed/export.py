"""Generated sentences in Linzen's columns, in CoNLL-U and as bracketed trees."""

from collections.abc import Iterable

import pandas as pd
from conllu import Metadata, TokenList
from conllu import Token as ConlluToken

from datamodules.constructed.lexicon import Token
from datamodules.constructed.sentence import Sentence

LINZEN_COLUMNS = (
    "sentence",
    "orig_sentence",
    "pos_sentence",
    "subj",
    "verb",
    "subj_pos",
    "has_rel",
    "has_nsubj",
    "verb_pos",
    "subj_index",
    "verb_index",
    "n_intervening",
    "last_intervening",
    "n_diff_intervening",
    "distance",
    "max_depth",
    "all_nouns",
    "nouns_up_to_verb",
)

_COMMON_NOUN_TAGS = ("NN", "NNS")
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
    words, tags = sentence.words, sentence.tags
    subject, verb = sentence.subject_index - 1, sentence.verb_index - 1
    nouns = [position for position, tag in enumerate(tags) if tag in _COMMON_NOUN_TAGS]
    intervening = [position for position in nouns if subject < position < verb]
    # Linzen's script does not inspect the word right after the subject.
    relations = sentence.relations[subject + 2 : verb] if verb > subject + 2 else ()
    text = " ".join(words)
    return {
        "sentence": text,
        "orig_sentence": text,
        "pos_sentence": " ".join(tags),
        "subj": words[subject],
        "verb": words[verb],
        "subj_pos": tags[subject],
        "has_rel": "acl:relcl" in relations,
        "has_nsubj": "nsubj" in relations,
        "verb_pos": tags[verb],
        "subj_index": sentence.subject_index,
        "verb_index": sentence.verb_index,
        "n_intervening": len(intervening),
        "last_intervening": tags[intervening[-1]] if intervening else "na",
        "n_diff_intervening": sentence.attractors,
        "distance": verb - subject,
        "max_depth": max((_noun_depth(sentence, position + 1) for position in intervening), default=0),
        "all_nouns": " ".join([words[position] for position in nouns]),
        "nouns_up_to_verb": " ".join([words[position] for position in nouns if position < verb]),
    }


def _noun_depth(sentence: Sentence, index: int) -> int:
    """Count the common nouns on the arcs from a word up to the subject. A conjunct adds no depth."""
    depth = 0
    while index != sentence.subject_index:
        if sentence.tokens[index - 1].tag in _COMMON_NOUN_TAGS and sentence.relations[index - 1] != "conj":
            depth += 1
        index = sentence.heads[index - 1]
    return depth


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
