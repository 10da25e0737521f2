"""The constructed corpus, checked against oracles that do not use the generator's own bookkeeping."""

import os
import pickle
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import chain, pairwise, product
from pathlib import Path

import conllu
import nltk
import numpy as np
import pytest
import yaml

from datamodules import constructed
from datamodules.constructed import generate, linzen_table, to_conllu
from datamodules.errors import InputError
from datamodules.inflection import noun_form, verb_form

PACKAGE = Path(constructed.__file__).parent
NOUNS = ("NN", "NNS")
VERBS = ("VBZ", "VBP")


@pytest.fixture(scope="module")
def natural():
    return generate(6000, seed=1)


@pytest.fixture(scope="module")
def mixed(natural):
    return natural[:700] + generate(350, seed=2, attractors=[1] * 7)


@pytest.fixture(scope="module")
def lexicon():
    return yaml.safe_load((PACKAGE / "lexicon.yaml").read_text())


def intervening_tags(sentence):
    return [tag for tag in sentence.tags[sentence.subject_index : sentence.verb_index - 1] if tag in NOUNS]


def count_attractors(sentence):
    return sum(tag != sentence.tags[sentence.subject_index - 1] for tag in intervening_tags(sentence))


def depth(tree):
    if isinstance(tree, str):
        return 0
    return (tree.label() in ("PP", "SBAR")) + max(map(depth, tree))


def ancestors(sentence, index):
    path = []
    while index:
        index = sentence.heads[index - 1]
        assert index not in path
        path.append(index)
    return path


def subject_of(sentence, verb):
    """Follow the arcs from a verb to its subject, through copulas, conjuncts and relative pronouns."""
    heads, relations = (0, *sentence.heads), ("", *sentence.relations)
    predicate = heads[verb] if relations[verb] == "cop" else verb
    if relations[predicate] == "conj":
        predicate = heads[predicate]
    (subject,) = [i for i, head in enumerate(heads) if head == predicate and relations[i] == "nsubj"]
    if sentence.tags[subject - 1] in ("WP", "WDT"):
        assert relations[predicate] == "acl:relcl"
        return heads[predicate]
    return subject


def test_sentences_are_distinct_and_well_formed(natural, mixed):
    assert len({sentence.words for sentence in natural}) == 6000
    assert 11 <= np.mean([len(sentence.words) for sentence in natural]) <= 14
    for sentence in mixed:
        assert len(sentence.words) == len(sentence.tags) == len(sentence.upos) == len(sentence.heads) <= 40
        assert sentence.words[-1] == "."
        assert " ".join(sentence.words).islower()


def test_trees_follow_the_grammar(mixed, lexicon):
    grammar = nltk.PCFG.fromstring((PACKAGE / "grammar.pcfg").read_text())

    def labels(symbol):
        name, *marks = str(symbol).split("^")
        if isinstance(symbol, str):
            tag = lexicon[name]["tag"]
            return [(inflected,) for inflected in {"NN": NOUNS, "VB": VERBS}.get(tag, [tag])]
        if "inline" in marks:
            return [side for rule in grammar.productions(nltk.Nonterminal(name)) for side in sides(rule)]
        return [(name.split("-")[0],)]

    def sides(rule):
        return [tuple(chain(*parts)) for parts in product(*map(labels, rule.rhs()))]

    allowed = {(str(rule.lhs()).split("-")[0], side) for rule in grammar.productions() for side in sides(rule)}
    for sentence in mixed:
        tree = sentence.tree
        assert tree.label() == "S"
        assert tree.pos() == list(zip(sentence.words, sentence.tags, strict=True))
        for rule in filter(nltk.Production.is_nonlexical, tree.productions()):
            assert (str(rule.lhs()), tuple(map(str, rule.rhs()))) in allowed


def test_every_rule_has_one_head_and_weights_sum_to_one():
    totals = defaultdict(float)
    for rule in nltk.PCFG.fromstring((PACKAGE / "grammar.pcfg").read_text()).productions():
        totals[rule.lhs()] += rule.prob()
        relations = [set(str(symbol).split("^")[1:]) - {"new", "target", "inline"} for symbol in rule.rhs()]
        assert relations.count(set()) == 1, rule
    assert totals == pytest.approx(dict.fromkeys(totals, 1.0))


def test_arcs_form_one_projective_tree(mixed):
    for sentence in mixed:
        assert sentence.heads.count(0) == sentence.relations.count("root") == 1
        assert sentence.relations[sentence.heads.index(0)] == "root"
        above = {index: ancestors(sentence, index) for index in range(1, len(sentence.words) + 1)}
        for index, head in enumerate(sentence.heads, 1):
            assert all(head in above[between] for between in range(min(index, head) + 1, max(index, head)))


def test_every_verb_agrees_with_its_own_subject(mixed):
    for sentence in mixed:
        assert sentence.tags[sentence.subject_index - 1] in NOUNS
        assert sentence.tags[sentence.verb_index - 1] in VERBS
        assert subject_of(sentence, sentence.verb_index) == sentence.subject_index
        for index, tag in enumerate(sentence.tags, 1):
            if tag in VERBS:
                subject = subject_of(sentence, index) - 1
                plural = sentence.tags[subject] == "NNS" or sentence.words[subject] == "they"
                assert (tag == "VBP") == plural, sentence


def test_determiners_fit_their_nouns(mixed):
    needs = dict.fromkeys(["a", "an", "this", "every", "another"], "NN") | {"these": "NNS", "those": "NNS"}
    for sentence in mixed:
        for word, head in zip(sentence.words, sentence.heads, strict=True):
            if word in needs:
                assert sentence.tags[head - 1] == needs[word], sentence
        for word, following in pairwise(sentence.words):
            if word in ("a", "an"):
                assert (word == "an") == (following[0] in "aeiou"), sentence


def test_each_noun_and_verb_shows_its_number(lexicon):
    for entry in lexicon.values():
        lemmas = entry["words"].split()
        assert len(set(lemmas)) == len(lemmas)
        if inflect := {"NN": noun_form, "VB": verb_form}.get(entry["tag"]):
            assert [lemma for lemma in lemmas if inflect(lemma, True) == inflect(lemma, False)] == []


def test_constructions_are_varied(mixed):
    arcs = {arc for sentence in mixed for arc in zip(sentence.relations, sentence.tags, strict=True)}
    relatives = {("nsubj", "WP"), ("obj", "WP"), ("nsubj", "WDT"), ("obj", "WDT")}
    assert relatives | {("nmod", "NN"), ("ccomp", "VBZ"), ("conj", "VBP"), ("conj", "NNS")} <= arcs
    assert {"is", "are", "has", "have"} <= {sentence.words[sentence.verb_index - 1] for sentence in mixed}
    assert any(set(sentence.tags[: sentence.subject_index - 1]) & set(NOUNS) for sentence in mixed)


def test_default_mix_resembles_text(natural):
    assert Counter(map(count_attractors, natural)) == {0: 4800, 1: 720, 2: 270, 3: 132, 4: 78}
    assert np.mean([not intervening_tags(sentence) for sentence in natural]) == pytest.approx(0.65, abs=0.02)
    attracted = [sentence for sentence in natural if sentence.attractors]
    last_attracts = [intervening_tags(each)[-1] != each.tags[each.subject_index - 1] for each in attracted]
    assert np.mean(last_attracts) == pytest.approx(0.85, abs=0.04)
    for group in (natural, attracted):
        singular = [sentence.tags[sentence.subject_index - 1] == "NN" for sentence in group]
        assert np.mean(singular) == pytest.approx(0.575, abs=0.04)


@pytest.mark.parametrize(
    ("size", "shares", "expected"),
    [
        (30, [0, 0, 1], {2: 30}),
        (40, [3, 0, 0, 0, 0, 0, 1, 0], {0: 30, 6: 10}),
        (10, np.array([0.26, 0.74]), {0: 3, 1: 7}),
        (0, None, {}),
    ],
)
def test_shares_are_as_requested(size, shares, expected):
    assert Counter(map(count_attractors, generate(size, attractors=shares))) == expected


@pytest.mark.parametrize(("max_depth", "shares"), [(0, [1]), (1, None), (2, [1] * 7), (5, [0, 0, 0, 0, 1])])
def test_depth_is_reached_and_not_passed(max_depth, shares):
    corpus = generate(200, attractors=shares, max_depth=max_depth)
    assert max(depth(sentence.tree) for sentence in corpus) == max_depth


def test_word_frequencies_are_zipfian(natural):
    counts = Counter(token.lemma for sentence in natural for token in sentence.tokens)
    assert len(counts) > 500
    frequencies = sorted(counts.values(), reverse=True)[:400]
    log_ranks, log_frequencies = np.log(np.arange(1, 401)), np.log(frequencies)
    assert np.polyfit(log_ranks, log_frequencies, 1)[0] == pytest.approx(-1, abs=0.2)
    assert np.corrcoef(log_ranks, log_frequencies)[0, 1] < -0.97


def test_linzen_columns_match_a_recount(mixed):
    table = linzen_table(mixed)
    assert " ".join(table.columns) == (
        "sentence orig_sentence pos_sentence subj verb subj_pos has_rel has_nsubj verb_pos subj_index "
        "verb_index n_intervening last_intervening n_diff_intervening distance max_depth all_nouns "
        "nouns_up_to_verb"
    )
    assert list(linzen_table([]).columns) == list(table.columns)
    for row, sentence in zip(table.itertuples(), mixed, strict=True):
        tagged = list(zip(row.sentence.split(), row.pos_sentence.split(), strict=True))
        between = intervening_tags(sentence)
        verbs_between = set(sentence.tags[row.subj_index : row.verb_index - 1]) & set(VERBS)
        assert row.sentence == row.orig_sentence == " ".join(sentence.words)
        assert tagged[row.subj_index - 1] == (row.subj, row.subj_pos)
        assert tagged[row.verb_index - 1] == (row.verb, row.verb_pos)
        assert row.distance == row.verb_index - row.subj_index > 0
        assert row.n_intervening == len(between)
        assert row.n_diff_intervening == count_attractors(sentence)
        assert row.last_intervening == ["na", *between][-1]
        assert row.has_rel == bool(verbs_between)
        assert row.has_rel or not row.has_nsubj
        assert bool(between) <= row.max_depth <= len(between)
        assert row.all_nouns.split() == [word for word, tag in tagged if tag in NOUNS]
        assert row.nouns_up_to_verb.split() == [w for w, tag in tagged[: row.verb_index] if tag in NOUNS]


@pytest.mark.parametrize(
    ("between", "max_depth", "has_nsubj"),
    [
        ("IN DT N", 1, False),
        ("IN DT N CC DT N", 1, False),
        ("IN DT N IN DT N", 2, False),
        ("WP V DT N", 1, False),
        ("WP DT N V", 1, True),
    ],
)
def test_linzen_columns_of_known_constructions(natural, between, max_depth, has_nsubj):
    def pattern(sentence):
        tags = sentence.tags[sentence.subject_index : sentence.verb_index - 1]
        return " ".join("N" if tag in NOUNS else "V" if tag in VERBS else tag for tag in tags)

    table = linzen_table(sentence for sentence in natural if pattern(sentence) == between)
    assert set(zip(table.max_depth, table.has_nsubj, strict=True)) == {(max_depth, has_nsubj)}


def test_conllu_round_trips(mixed):
    sample = mixed[::5]
    text = to_conllu(sample)
    parsed = conllu.parse(text)
    assert "".join(tokens.serialize() for tokens in parsed) == text
    fields = {"form": "words", "xpos": "tags", "upos": "upos", "head": "heads", "deprel": "relations"}
    for tokens, sentence in zip(parsed, sample, strict=True):
        for column, attribute in fields.items():
            assert tuple(token[column] for token in tokens) == getattr(sentence, attribute)
        subject, verb = (tokens[int(tokens.metadata[key]) - 1] for key in ("subject_index", "verb_index"))
        assert subject["feats"]["Number"] == verb["feats"]["Number"]
        assert verb["feats"]["Number"] == {"VBZ": "Sing", "VBP": "Plur"}[verb["xpos"]]
        assert (verb["feats"]["Tense"], verb["feats"]["Person"]) == ("Pres", "3")


def test_the_seed_fixes_the_corpus():
    corpus = generate(100, seed=3)
    assert corpus == generate(100, seed=3) == pickle.loads(pickle.dumps(corpus))
    assert corpus != generate(100, seed=4)


def test_another_process_gives_the_same_corpus():
    script = "from datamodules.constructed import *; print(to_conllu(generate(50)), end='')"
    other = subprocess.run(
        [sys.executable, "-c", script],
        cwd=PACKAGE.parents[1],
        env=os.environ | {"PYTHONHASHSEED": "12345"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert other.stdout == to_conllu(generate(50))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": -1}, "size"),
        ({"size": 2.5}, "size"),
        ({"seed": None}, "seed"),
        ({"max_depth": -1}, "max_depth"),
        ({"max_depth": 1000}, "max_depth"),
        ({"max_depth": 0}, "too shallow"),
        ({"max_depth": 1, "attractors": [0, 0, 0, 0, 0, 1]}, "too shallow"),
        ({"attractors": [1] * 8}, "at most 6"),
        *[
            ({"attractors": shares}, "non-negative shares")
            for shares in ([], [0, 0], [2, -1], [float("nan")], [float("inf")], ["many"], 2, {1: 1.0})
        ],
    ],
)
def test_impossible_requests_raise(arguments, message):
    with pytest.raises(InputError, match=message):
        generate(**{"size": 10} | arguments)
