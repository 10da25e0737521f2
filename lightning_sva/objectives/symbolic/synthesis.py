"""Rule synthesis (Nye et al. 2020): a network proposes grammars, and an interpreter checks them on the pairs."""

from collections.abc import Sequence
from itertools import count, cycle, islice
from random import Random
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from datamodules.base import SentenceDataModule
from datamodules.batches import Batch
from datamodules.compositional.rules import prior
from datamodules.compositional.rules.grammar import ARROW, VARIABLES, Grammar, Rule, interpret, parsed, written
from datamodules.compositional.rules.prior import SYMBOLS, Episode, Pair
from datamodules.errors import InputError, require_at_least
from datamodules.vocabulary import PAD, SPECIALS
from lightning_sva.networks.decoder import Memory
from lightning_sva.networks.search import beam_search
from lightning_sva.objectives.symbolic.base import Ids, SymbolicSeq2Seq

_IDS = {symbol: number for number, symbol in enumerate(SYMBOLS)}
_LONGEST_GRAMMAR = 140  # tokens
_SMALL, _SMALL_GRAMMARS, _QUERIES = (3, 2), 200, 10  # three primitives and two operators
_CHECKED_PAIRS, _SUPPORTS_AT_ONCE = 200, 16
_SHORTEST_OF_A_WORD, _SHORTER = 50, 4.0  # the pairs that may show a word; the odds for a source with a word less
_DRAWS_FOR_ONE = 10  # since draws repeat


class RuleSynthesizer(SymbolicSeq2Seq):
    """The proposer trains on random grammars alone. Each validation searches for the training pairs' grammar anew.

    `network` reads one example at a time, and the decoder attends over the examples.

    Args:
        primitives: the most in a training grammar, and `operators` likewise.
        support: the examples from which a grammar is proposed.
        searches: supports that a search draws from the training pairs. Each gives `beam_width` grammars.
    """

    def __init__(
        self,
        *,
        primitives: int = 7,
        operators: int = 6,
        support: int = 24,
        searches: int = 64,
        beam_width: int = 10,
        **options: Any,
    ) -> None:
        super().__init__(beam_width=beam_width, **options)
        require_at_least(1, support=support, searches=searches)
        if not (3 <= primitives <= prior.MAX_PRIMITIVES and 2 <= operators <= prior.MAX_OPERATORS):
            raise InputError(
                f"primitives must be 3 to {prior.MAX_PRIMITIVES}, and operators 2 to {prior.MAX_OPERATORS}"
            )
        self.primitives, self.operators, self.support, self.searches = primitives, operators, support, searches
        self.grammar: Grammar = ()  # over the vocabulary's ids, as text

    def build_head(self) -> None:
        super().build_head()
        sides = (self.vocabulary.words, prior.WORDS), (self.vocabulary.outputs, prior.MEANINGS)
        if any(len(own) - len(SPECIALS) > len(names) for own, names in sides):
            most = f"{len(prior.WORDS)} source words and {len(prior.MEANINGS)} target words"
            raise InputError(f"a RuleSynthesizer's grammars have at most {most}; this data has more")
        self.network.build(len(SYMBOLS))
        self.decoder = self.recurrent_decoder(len(SYMBOLS))

    def get_extra_state(self) -> list[str]:
        return written(self.grammar)

    def set_extra_state(self, state: list[str]) -> None:
        self.grammar = parsed(state)

    def rules(self) -> list[str]:
        """The grammar that was found, in the data's own tokens."""
        sides = self.vocabulary.words, self.vocabulary.outputs
        return [
            " -> ".join(
                " ".join(t if t in VARIABLES else names[int(t)] for t in side)
                for side, names in zip(rule, sides, strict=True)
            )
            for rule in self.grammar
        ]

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        random = self.new_random()
        operators = random.randint(1, random.randint(2, self.operators))  # one size a batch, and mostly a small one
        episodes = [
            prior.sample_episode(
                random.randint(3, min(self.primitives, operators + 2)), operators, self._support_size(operators), random
            )
            for _ in batch.item
        ]
        target, lengths = self.framed([[_IDS[token] for token in written(each.grammar)] for each in episodes])
        states = self.decoder(self._read([each.support for each in episodes]), target[:, :-1], lengths - 1)
        logits = self.decoder.head(states).flatten(0, 1)
        return F.cross_entropy(logits, target[:, 1:].flatten(), ignore_index=PAD, reduction="sum"), len(episodes)

    def answers(self, sources: list[Ids]) -> list[Ids]:
        return [tuple(map(int, found or ())) for found in interpret(self.grammar, [_text(each) for each in sources])]

    def on_validation_start(self) -> None:
        if self.is_fitting:
            self.find_grammar(self.data)

    def find_grammar(self, data: SentenceDataModule) -> None:
        self.grammar = self._search([(_text(a), _text(b)) for a, b in self.training_pairs(data)])

    def further_curves(self) -> dict[str, float]:
        """The shares of held-out small grammars that the proposer and the prior solve, in `beam_width` tries each.

        The prior is told the primitives and the operators with their numbers of arguments, and never repeats a try.
        """
        random, size = Random(0), self._support_size(_SMALL[1])
        drawn = (prior.sample_episode(*_SMALL, size, random, True, _QUERIES) for _ in count())
        episodes = list(islice((each for each in drawn if len(_operators(each.grammar)) == _SMALL[1]), _SMALL_GRAMMARS))
        guesses = [_guesses(each.grammar, self.beam_width, random) for each in episodes]
        tries = {"solved_share": self.propose([each.support for each in episodes]), "solved_share_prior": guesses}
        return {name: sum(map(_solves, episodes, own, strict=True)) / len(episodes) for name, own in tries.items()}

    def propose(self, supports: Sequence[Sequence[Pair]]) -> list[list[Grammar]]:
        """`beam_width` grammars for each support, both in anonymous symbols."""
        found = []
        for first in range(0, len(supports), _SUPPORTS_AT_ONCE):
            memory = self._read(supports[first : first + _SUPPORTS_AT_ONCE])
            limits = torch.full((len(memory.real),), _LONGEST_GRAMMAR, device=self.device)
            found += beam_search(self.decoder, memory, limits, self.beam_width, 0.0)
        return [[parsed([SYMBOLS[each] for each in ids]) for ids, _ in beam] for beam in found]

    def _support_size(self, operators: int) -> int:
        return max(4, self.support * (operators + 2) // (self.operators + 2))

    def _read(self, supports: Sequence[Sequence[Pair]]) -> Memory:
        words, lengths = self.framed([[_IDS[token] for token in (*a, ARROW, *b)] for own in supports for a, b in own])
        vectors = self.network.summarize(self.network(words, lengths)[-1], lengths)
        counts = torch.tensor([*map(len, supports)], device=self.device)
        examples = torch.nn.utils.rnn.pad_sequence(list(vectors.split(counts.tolist())), batch_first=True)
        return self.decoder.remember([examples], examples.sum(1) / counts[:, None], counts)

    def _search(self, pairs: list[Pair]) -> Grammar:
        """The proposal that explains most of a sample of the pairs, in which each word has its shortest one."""
        random, by_word = Random(0), dict[str, list[Pair]]()
        for pair in prior.in_order(pairs):
            for word in dict.fromkeys(pair[0]):
                by_word.setdefault(word, []).append(pair)
        shortest = [own[:_SHORTEST_OF_A_WORD] for own in by_word.values()]
        checked = [*(own[0] for own in shortest), *random.sample(pairs, min(len(pairs), _CHECKED_PAIRS))]
        drawn = [self._drawn(shortest, random) for _ in range(self.searches)]
        names = [prior.anonymous(each) for each in drawn]
        usable = [(own, both) for each, both in zip(drawn, names, strict=True) if (own := prior.renamed(each, *both))]
        grammars: dict[Grammar, None] = {(): None}
        for (_, both), proposed in zip(usable, self.propose([own for own, _ in usable]), strict=True):
            left, right = (
                {name: token for token, name in side.items()} | {each: each for each in VARIABLES} for side in both
            )
            grammars |= dict.fromkeys(
                tuple(Rule(*rule) for rule in prior.renamed(each, left, right)) for each in proposed
            )
        return max(grammars, key=lambda grammar: _explained(grammar, checked))

    def _drawn(self, shortest: Sequence[Sequence[Pair]], random: Random) -> list[Pair]:
        """A support that shows each word in turn, mostly in short pairs, as the prior's supports do."""
        found: dict[Pair, None] = {}
        for own in islice(cycle(shortest), _DRAWS_FOR_ONE * self.support):
            found[random.choices(own, [_SHORTER ** -len(source) for source, _ in own])[0]] = None
        return prior.in_order(list(found)[: self.support])


def _text(ids: Ids) -> tuple[str, ...]:
    return tuple(map(str, ids))


def _explained(grammar: Grammar, pairs: Sequence[Pair]) -> int:
    return sum(found == pair[1] for found, pair in zip(interpret(grammar, [a for a, _ in pairs]), pairs, strict=True))


def _operators(grammar: Grammar) -> dict[str, int]:
    """Each with the length of its rule's left side."""
    return {rule.left[1]: len(rule.left) for rule in grammar[:-1] if len(rule.left) > 1}


def _guesses(true: Grammar, size: int, random: Random) -> list[Grammar]:
    operators, known = _operators(true), [rule for rule in true if len(rule.left) == 1]
    drawn = (prior.sample_operators(random.sample(list(operators), len(operators)), random) for _ in count())
    fitting = islice((rules for rules in drawn if _operators(rules) == operators), _DRAWS_FOR_ONE * size)
    return [(*known, *rules) for rules in dict.fromkeys(fitting)][:size]


def _solves(episode: Episode, tries: Sequence[Grammar]) -> bool:
    """The try that explains most of the support must explain all of it, and all the queries."""
    best, pairs = (
        max(tries, key=lambda grammar: _explained(grammar, episode.support)),
        episode.support + episode.queries,
    )
    return _explained(best, pairs) == len(pairs)
