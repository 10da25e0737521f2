"""What each specialised system promises beyond the checks of test_systems.py."""

import itertools
from random import Random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import lightning_sva as sva
from datamodules import PairDataModule
from datamodules.compositional import scan
from datamodules.compositional.episodes import deal
from datamodules.compositional.rules import prior
from datamodules.compositional.rules.grammar import ARROW, STOP, VARIABLES, interpret, parsed, written
from datamodules.errors import InputError
from lightning_sva.networks import EquivariantNetwork, MetaNetwork, RecurrentNetwork, ShuffleExchangeNetwork
from lightning_sva.networks.seq2seq.composer import Composer
from lightning_sva.networks.seq2seq.shuffle_exchange import shuffled
from lightning_sva.objectives import Lane, RuleSynthesizer, Seq2Seq
from lightning_sva.objectives.symbolic import synthesis
from lightning_sva.objectives.symbolic.expressions import Expression, assembled, expressions, overlap

QUIET = {"trainer.enable_progress_bar": False, "trainer.accelerator": "cpu"}
VERBS = ["walk", "look", "run", "jump"]
CYCLE = [[verb, f"I_{verb.upper()}"] for verb in VERBS]
SCAN_RULES = """walk -> I_WALK ; look -> I_LOOK ; run -> I_RUN ; jump -> I_JUMP ; turn -> ; left -> I_TURN_LEFT ;
right -> I_TURN_RIGHT ; x1 and x2 -> x1 x2 ; x1 after x2 -> x2 x1 ; x1 twice -> x1 x1 ; x1 thrice -> x1 x1 x1 ;
u1 opposite u2 -> u2 u2 u1 ; u1 around u2 -> u2 u1 u2 u1 u2 u1 u2 u1 ; u1 x2 -> x2 u1 ;"""


def grammar_of(text):
    return parsed([f"[{token}]" if f"[{token}]" in (*VARIABLES, ARROW, STOP) else token for token in text.split()])


@pytest.mark.parametrize("back", [False, True])
def test_a_shuffle_rotates_the_bits_of_each_place(back):
    moved = shuffled(torch.arange(16).view(1, 16, 1), back).flatten().tolist()
    turn = 3 if back else 1
    assert [moved.index(n) for n in range(16)] == [int(f"{n:04b}"[turn:] + f"{n:04b}"[:turn], 2) for n in range(16)]


@pytest.mark.parametrize("change", [reversed, sorted])
def test_shuffle_exchange_learns_to_reverse_and_to_sort(change, tmp_path):
    rows = [row for size in (3, 4, 5) for row in itertools.product("abcd", repeat=size)]
    (file := tmp_path / "own.tsv").write_text("".join(f"{' '.join(row)}\t{' '.join(change(row))}\n" for row in rows))
    sizes = {"model.network.places": 8, "trainer.max_steps": 500, "trainer.check_val_every_n_epoch": 99}
    sva.fit("system/shuffle-exchange", {"data.path": file}, sizes, QUIET, out=tmp_path / "run")
    assert sva.test(tmp_path / "run", QUIET)["value"].iloc[0] > 0.9


def test_shuffle_exchange_refuses_what_does_not_fit(small_split):
    (model := Seq2Seq(network=ShuffleExchangeNetwork(places=16))).prepare_for(data := PairDataModule(path=small_split))
    with pytest.raises(InputError, match="has 24 tokens"):
        model.training_loss(next(iter(data.test_dataloader())))


@pytest.fixture(scope="module")
def equivariant(small_split):
    (model := Seq2Seq(network=EquivariantNetwork(cycle=CYCLE, channels=5))).prepare_for(
        PairDataModule(path=small_split)
    )
    return model.double().eval()


@given(st.integers(0, 10**6), st.integers(1, 3))
@torch.no_grad()
def test_equivariance_holds_for_any_weights_and_any_words(equivariant, seed, steps):
    torch.manual_seed(seed)
    for weight in equivariant.parameters():
        weight.normal_(std=0.5)
    moves = []
    for names, cycle in zip(
        (equivariant.vocabulary.words, equivariant.vocabulary.outputs), zip(*CYCLE, strict=True), strict=True
    ):
        after = dict(zip(cycle, cycle[steps:] + cycle[:steps], strict=True))
        moves.append(torch.tensor([names.index(after.get(name, name)) for name in names]))
    source, target, lengths = (
        torch.randint(len(moves[0]), (3, 7)),
        torch.randint(len(moves[1]), (3, 9)),
        torch.tensor([7, 3, 5]),
    )

    def logits(words, outputs):
        return equivariant.decoder.head(equivariant.decoder(equivariant.memory(words, lengths), outputs, None))

    plain, moved = logits(source, target), logits(moves[0][source], moves[1][target])
    torch.testing.assert_close(moved[:, :, moves[1]], plain, atol=1e-11, rtol=0)
    assert not torch.allclose(moved, plain, atol=1e-3)


def test_a_cycle_needs_the_datas_words(small_split):
    with pytest.raises(InputError, match="the cycle has 'dax'"):
        Seq2Seq(network=EquivariantNetwork(cycle=[*CYCLE[:1], ["dax", "I_RUN"]])).prepare_for(
            PairDataModule(path=small_split)
        )


@given(st.integers(3, 6), st.integers(0, 10**6))
def test_a_deal_is_two_different_permutations(size, seed):
    random = np.random.default_rng(seed)
    renamed, meant = deal(random.random((30, size)) < 0.4, random)
    assert (np.sort(renamed) == np.arange(size)).all() and (np.sort(meant) == np.arange(size)).all()
    assert (renamed != meant).any(1).all()


def test_episodes_follow_their_support_and_hold_neither_the_true_assignment_nor_a_test_pair():
    (model := Seq2Seq(network=MetaNetwork())).prepare_for(data := PairDataModule(primitives=VERBS))
    meanings, tested = {each.source: each.target for each in scan.commands()}, {each[:2] for each in data.pairs("test")}
    assignments, with_jump = set(), 0
    for batch in data.train_dataloader():
        for words, length, target in zip(batch.words.tolist(), batch.lengths, batch.target.tolist(), strict=True):
            tokens = [model.vocabulary.words[each] for each in words[1 : length - 1]]
            support, query = dict(zip(tokens[:8:2], tokens[1:8:2], strict=True)), " ".join(tokens[8:])
            output = model.vocabulary.output_text([each for each in target if each > 3])
            assert output == " ".join(support.get(each[2:].lower(), each) for each in meanings[query].split())
            assert support != dict(CYCLE) and (query, output) not in tested
            assignments.add(tuple(map(support.get, VERBS)))
            with_jump += "jump " in query
    assert len(assignments) == 23 and with_jump > 500
    with pytest.raises(InputError, match=r"data\.primitives must list as many"):
        Seq2Seq(network=MetaNetwork()).prepare_for(PairDataModule())


def test_the_interpreter_gives_all_of_scan_from_its_grammar():
    found = interpret(grammar_of(SCAN_RULES), [tuple(each.source.split()) for each in scan.commands()])
    assert [*map(" ".join, found)] == [each.target for each in scan.commands()]


@given(
    st.lists(st.sampled_from([*VARIABLES, ARROW, STOP, ARROW, STOP, "a", "b"]), max_size=30), st.text("ab", max_size=9)
)
def test_any_tokens_parse_to_a_grammar_that_halts(tokens, source):
    grammar = parsed(tokens)
    assert parsed(written(grammar)) == grammar and {*(interpret(grammar, [tuple(source)])[0] or ())} <= {"a", "b"}


def test_a_grammar_that_explodes_or_does_not_fit_gives_nothing():
    grammar = grammar_of("a -> A ; x1 b -> x1 x1 x1 x1 ; x1 -> x1 ; a a -> x1 ;")
    assert len(grammar) == 2 and interpret(grammar, [("a", "b"), ("a", *"b" * 90), ("b",)]) == [("A",) * 4, None, None]


@given(st.integers(3, 8), st.integers(2, 7), st.integers(0, 10**6), st.booleans())
def test_an_episodes_grammar_explains_its_examples(primitives, operators, seed, held_out):
    grammar, support, queries = prior.sample_episode(primitives, operators, 20, Random(seed), held_out, 5)
    sources, targets = zip(*support, *queries, strict=True)
    assert len({*sources}) == len(sources) and interpret(grammar, sources) == list(targets)
    assert {*written(grammar)} <= {*prior.SYMBOLS} and parsed(written(grammar)) == grammar


def test_the_search_keeps_the_proposal_that_explains_the_pairs_and_a_checkpoint_keeps_that(small_split):
    (model := RuleSynthesizer(network=RecurrentNetwork(), searches=8)).prepare_for(
        data := PairDataModule(path=small_split)
    )

    def propose(supports):
        """Each support gets its first word's rule alone, and one that is wrong."""
        return [
            [grammar_of("w0 -> m1 m1 ;"), grammar_of(f"{' '.join(own[0][0])} -> {' '.join(own[0][1])} ;")]
            for own in supports
        ]

    model.propose = propose
    model.find_grammar(data)
    (rule,) = model.rules()
    assert tuple(rule.split(" -> ")) in {each[:2] for each in data.pairs("train")}
    (other := RuleSynthesizer(network=RecurrentNetwork())).prepare_for(data)
    other.load_state_dict(model.state_dict())
    assert other.rules() == [rule]


def test_each_support_shows_every_word_and_the_search_tells_a_grammar_that_lacks_jump():
    (model := RuleSynthesizer(network=RecurrentNetwork(), searches=3)).prepare_for(data := PairDataModule())
    true = grammar_of(SCAN_RULES)
    pairs = [(tuple(each.source.split()), tuple(each.target.split())) for each in data.pairs("train")]
    seen, anonymous = [], prior.anonymous

    def propose(supports):
        assert [len({word for source, _ in own for word in source}) for own in supports] == [13] * 3
        variables = {each: each for each in VARIABLES}
        named = [prior.renamed(true, words | variables, meanings | variables) for words, meanings in seen]
        return [[own[:3] + own[4:], own] for own in named]

    model.propose = propose
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prior, "anonymous", lambda support: seen.append(anonymous(support)) or seen[-1])
        assert model._search(list(dict.fromkeys(pairs))) == true


def test_scans_operators_are_among_those_that_training_never_has():
    assert prior._is_held_out(grammar_of(SCAN_RULES)[7:])


def test_the_priors_tries_differ_and_only_a_right_one_solves():
    episode = prior.sample_episode(3, 2, 12, Random(1), True, 10)
    tries = synthesis._guesses(episode.grammar, 10, Random(0))
    assert len({*tries}) == 10 and all(synthesis._operators(g) == synthesis._operators(episode.grammar) for g in tries)
    assert synthesis._solves(episode, [(), episode.grammar]) and not synthesis._solves(episode, [episode.grammar[1:]])


def test_expressions_go_through_the_memory():
    jump, left, twice, x = 4, 5, 6, 10
    plan = expressions((jump, left, twice), [True, False, False], [0, 0], [True, True], x)
    assert plan == [((jump,), ()), ((x, left), (0,)), ((x, twice), (1,))]
    assert assembled(plan, [(7,), (8, 20), (20, 20)], 20) == (8, 7, 8, 7)
    assert overlap((1, 2, 3, 9), (2, 3, 1)) == 2 / 5


@torch.no_grad()
def test_the_composers_choices_are_a_distribution_in_which_padding_has_no_part():
    words, lengths = torch.tensor([[1, 2, 3, 0]]).expand(20_000, -1), torch.full((20_000,), 3)
    parse = Composer(4, 6)(words, lengths)
    choices = torch.cat([parse.words[:, :3], parse.merges[:, :2], parse.spans[:, :2]], dim=1)
    distinct, which, counts = choices.unique(dim=0, return_inverse=True, return_counts=True)
    probabilities = torch.zeros(len(distinct)).scatter(0, which, parse.logp.exp())
    assert len(distinct) == 2**3 * 2 * 2 and probabilities.sum() == pytest.approx(1, abs=1e-4)
    torch.testing.assert_close(counts / 20_000, probabilities, atol=0.01, rtol=0)


def test_a_lesson_ends_when_it_is_passed_or_patience_runs_out():
    (model := Lane(network=RecurrentNetwork(), lesson_patience=2)).prepare_for(
        data := PairDataModule(path="scan/length")
    )
    model.plan_lessons(data)
    lessons = []
    for score in (0.5, 0.99, 0.1, 0.1, 1):
        model.history.rows.append({"lesson": model.lesson, "lesson_exact_match": score})
        lessons.append(model.lesson)
    assert lessons == [3, 4, 4, 5, 6]


@pytest.fixture
def lane(small_split):
    (model := Lane(network=RecurrentNetwork(), decoder_width=8, longest_template=2)).prepare_for(
        data := PairDataModule(path=small_split)
    )
    model.plan_lessons(data)
    return model


@torch.no_grad()
def test_the_solver_samples_templates_by_the_probabilities_that_it_gives(lane):
    templates, logp, _ = lane._solved([[Expression((4, len(lane.vocabulary)), (0,))]] * 20_000)
    found = pd.DataFrame({"template": [each[0] for each in templates], "p": logp.exp()}).groupby("template")["p"]
    assert found.first().sum() == pytest.approx(1, abs=0.01)
    assert (found.size() / 20_000).tolist() == pytest.approx(found.first().tolist(), abs=0.01)


def test_the_reward_prefers_variables_and_punishes_waste(lane):
    x, plan = len(lane.vocabulary.outputs), [Expression((4,), ()), Expression((len(lane.vocabulary), 5), (0,))]
    rewards = [lane._reward(plan, [(4,), last], (4, 4)) for last in [(x, x), (x, 4), (4, 4), (x,), (x, 5)]]
    assert rewards == pytest.approx([1.5, 1.25, 0.5, 1 / 2, 1 / 3])


def test_lanes_answers_do_not_depend_on_the_batch_and_lone_words_reach_every_weight(lane):
    sources = [source for source, _ in lane._pairs_up_to(4)]
    assert lane.answers(sources) == [lane.answers([each])[0] for each in sources]
    lane._lessons = {1: lane._lessons[1]}
    lane.training_loss(SimpleNamespace(item=range(2)))[0].backward()
    assert [name for name, weight in lane.named_parameters() if weight.grad is None] == []
    with pytest.raises(InputError, match="no vector for each word"):
        sva.load_encoder(lane)
