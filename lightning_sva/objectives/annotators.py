"""The two objectives that learn from a treebank's labels: dependency parsing and semantic role labelling."""

from abc import ABC
from typing import Any, ClassVar

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional as F

from datamodules.batches import Batch
from datamodules.errors import require_at_least, require_share
from datamodules.vocabulary import END, UNKNOWN
from lightning_sva.networks import RecurrentNetwork
from lightning_sva.objectives.base import Objective, Scores, is_word
from lightning_sva.objectives.history import Selection
from lightning_sva.objectives.metrics import Ratios
from lightning_sva.objectives.spans import argument_spans, best_tags
from lightning_sva.objectives.trees import best_tree
from lightning_sva.objectives.word_loss import start_as_unigram_model

_SPAN_COUNTS = ("right_spans", "predicted_spans", "gold_spans", "right_adjacent_spans", "adjacent_spans")


class Annotator(Objective, ABC):
    """Reads words alone, so a probe for their tags finds nothing that was given.

    Args:
        head_width: width of the layers on top of the network.
        word_dropout: the share of training words that are shown as <unk>.
    """

    def __init__(
        self,
        *,
        head_width: int = 200,
        word_dropout: float = 0.1,
        learning_rate: float = 0.003,
        select_by: Selection = "accuracy",
        **options: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, select_by=select_by, **options)
        require_at_least(4, head_width=head_width)
        require_share(word_dropout=word_dropout)
        self.head_width, self.word_dropout = head_width, word_dropout

    def encode(self, batch: Batch) -> Tensor:
        """The top layer, (batch, time, width)."""
        words = batch.words
        if self.training:
            words = words.masked_fill((torch.rand_like(words.float()) < self.word_dropout) & (words > END), UNKNOWN)
        top: Tensor = self.network(words, batch.lengths)[-1]
        return top

    def predictions_per_example(self) -> float:
        target = self.data.examples("train").sequences["target"]
        return float((target.values >= 0).sum() / len(target))


class DependencyParser(Annotator):
    """The biaffine parser of Dozat & Manning 2017. UAS and LAS count all words, punctuation too.

    Args:
        head_dropout: dropout in the layers on top of the network.
    """

    task = "parsing"
    ratios: ClassVar[Ratios] = {
        "las": ("right_arcs", ("arcs",)),
        "uas": ("right_heads", ("arcs",)),
        "uas_next_word": ("heads_at_next_word", ("arcs",)),
    }

    def __init__(self, *, head_dropout: float = 0.25, **options: Any) -> None:
        super().__init__(**options)
        require_share(head_dropout=head_dropout)
        self.head_dropout = head_dropout

    def build_head(self) -> None:
        narrow = self.head_width // 4
        self.as_child, self.as_head = (self._projection(self.head_width + narrow) for _ in range(2))
        self.arc_weight = nn.Linear(self.head_width, self.head_width)  # its bias scores a word as anyone's head
        self.relation_weight = nn.Linear((narrow + 1) ** 2, len(self.vocabulary.outputs), bias=False)
        for parameter in (*self.arc_weight.parameters(), self.relation_weight.weight):
            nn.init.zeros_(parameter)

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        losses = self._losses(batch, *self._arc_scores(batch))
        return losses.sum(), len(losses)

    def score(self, batch: Batch) -> Scores:
        arcs, children, parents = self._arc_scores(batch)
        real, sizes, names = is_word(batch), (batch.lengths - 1).tolist(), self.vocabulary.outputs
        trees = [best_tree(scores[:size, :size]) for scores, size in zip(arcs.cpu().numpy(), sizes, strict=True)]
        heads, relations = torch.zeros_like(batch.words), torch.zeros_like(batch.words)
        heads[real] = torch.cat([torch.from_numpy(tree) for tree in trees]).to(heads.device)
        relations[real] = self._relation_scores(children, parents, heads, real).argmax(1)
        labels = (row[1:size] for row, size in zip(relations.tolist(), sizes, strict=True))
        texts = {
            "heads": [" ".join(map(str, tree)) for tree in trees],
            "relations": [" ".join(names[each] for each in row) for row in labels],
        }
        if batch.heads is None:
            return Scores(None, 0, {}, texts)
        right, losses = real & (heads == batch.heads), self._losses(batch, arcs, children, parents)
        columns = {
            "arcs": real.sum(1),
            "right_heads": right.sum(1),
            "right_arcs": (right & (relations == batch.target)).sum(1),
            "heads_at_next_word": (real & (batch.heads == torch.arange(real.shape[1], device=real.device) + 1)).sum(1),
        }
        return Scores(losses.double().sum(), len(losses), columns, texts)

    def _projection(self, width: int) -> nn.Module:
        return nn.Sequential(
            nn.Linear(self.network.output_width, width), nn.LeakyReLU(0.1), nn.Dropout(self.head_dropout)
        )

    def _arc_scores(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The scores (batch, child, head), and each word's narrow vectors as a child and as a head."""
        top, width = self.encode(batch), self.head_width
        children, parents = self.as_child(top), self.as_head(top)
        arcs = (self.arc_weight(children[:, :, :width]) @ parents[:, :, :width].mT).float()
        past_the_words = torch.arange(top.shape[1], device=top.device) >= batch.lengths[:, None] - 1
        return arcs.masked_fill(past_the_words[:, None], -torch.inf), children[:, :, width:], parents[:, :, width:]

    def _relation_scores(self, children: Tensor, parents: Tensor, heads: Tensor, real: Tensor) -> Tensor:
        """(words, relations), for the arcs from `heads`."""
        pair = children[real], parents[real.nonzero()[:, 0], heads[real]]
        child, parent = (F.pad(each, (0, 1), value=1.0) for each in pair)
        scores: Tensor = self.relation_weight((child[:, :, None] * parent[:, None]).flatten(1))
        return scores.float()

    def _losses(self, batch: Batch, arcs: Tensor, children: Tensor, parents: Tensor) -> Tensor:
        assert batch.heads is not None and batch.target is not None
        real = is_word(batch)
        relations = self._relation_scores(children, parents, batch.heads, real)
        return _label_losses(arcs[real], batch.heads[real]) + _label_losses(relations, batch.target[real])


class RoleLabeller(Annotator):
    """Tags the arguments of given predicates in BIO form. F1 counts a span with exactly the right ends and role.

    The network reads each sentence once and is not told the predicate, so a word has one vector to probe. One more
    bidirectional LSTM layer then reads the sentence for each predicate, marked as in He et al. 2017.
    """

    task = "roles"
    ratios: ClassVar[Ratios] = {
        "f1": ("right_spans", ("predicted_spans", "gold_spans")),
        "precision": ("right_spans", ("predicted_spans",)),
        "recall": ("right_spans", ("gold_spans",)),
        "f1_adjacent": ("right_adjacent_spans", ("adjacent_spans", "gold_spans")),
    }

    def build_head(self) -> None:
        width = self.head_width // 2
        self.as_word, self.as_predicate = (nn.Linear(self.network.output_width, width) for _ in range(2))
        self.tagger = RecurrentNetwork(
            cell_options={"forget_bias": 0.0},
            embedding_width=width,
            hidden_width=width,
            bidirectional=True,
            compiled=False,
        )
        self.tagger.build(3)  # its "words" are: before, at and after the predicate
        nn.init.normal_(self.tagger.embedding.weight, std=0.3)
        self.head = nn.Linear(self.tagger.output_width, len(self.vocabulary.outputs))

    def on_train_start(self) -> None:
        super().on_train_start()
        if self.global_step == 0:
            tags = self.data.examples("train").sequences["target"].values
            start_as_unigram_model(self.head, tags[tags >= 0])

    def loss_divisor(self, n_predictions: int) -> float:
        """Tags grow with the square of a sentence's length; the few longest batches must not drown the rest."""
        if self._trainer is not None and self.trainer.world_size > 1:
            distributed.all_reduce(total := torch.tensor(n_predictions, device=self.device))
            n_predictions = int(total)
        return max(n_predictions, super().loss_divisor(n_predictions) / 2)

    def training_loss(self, batch: Batch) -> tuple[Tensor, int]:
        scores, gold, owners = self._tag_scores(batch)
        real = is_word(batch)[owners]
        losses = _label_losses(scores[real], gold[real])
        return losses.sum(), len(losses)

    def score(self, batch: Batch) -> Scores:
        scores, gold, owners = self._tag_scores(batch)
        real, lengths, names = is_word(batch)[owners], batch.lengths[owners] - 2, self.vocabulary.outputs
        predicted = best_tags(scores[:, 1:], lengths, names).tolist()
        gold_names = self.data.output_names() if gold.max() >= len(names) else names  # the data may have new roles
        assert batch.predicates is not None
        counts, texts, places = [], [list[str]() for _ in batch.words], batch.predicates.tolist()
        for owner, length, tags, right in zip(
            owners.tolist(), lengths.tolist(), predicted, gold[:, 1:].tolist(), strict=True
        ):
            found = argument_spans(said := [names[tag] for tag in tags[:length]])
            wanted = argument_spans([gold_names[tag] for tag in right[:length]])
            place = places[owner][len(texts[owner])] - 1
            beside = {(role, at, at) for role, at in (("ARG0", place - 1), ("ARG1", place + 1)) if 0 <= at < length}
            counts.append([len(found & wanted), len(found), len(wanted), len(beside & wanted), len(beside)])
            texts[owner].append(" ".join(said))
        sums = owners.new_zeros(len(texts), len(_SPAN_COUNTS)).index_add(0, owners, owners.new_tensor(counts))
        losses = _label_losses(scores[real], gold[real])
        columns = dict(zip(_SPAN_COUNTS, sums.T, strict=True))
        return Scores(losses.double().sum(), len(losses), columns, {"roles": [" | ".join(each) for each in texts]})

    def _tag_scores(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """For each predicate: the scores (time, tags), the gold tags (time,), and its sentence's row."""
        assert batch.predicates is not None and batch.target is not None
        top, (owners, ranks) = self.encode(batch), batch.predicates.nonzero().T
        places, lengths = batch.predicates[owners, ranks], batch.lengths[owners]
        steps = torch.arange(top.shape[1], device=top.device)
        inputs = self.as_word(top)[owners] + self.as_predicate(top[owners, places])[:, None]
        states = self.tagger((steps - places[:, None]).sign() + 1, lengths, extra=inputs)[-1]
        gold = batch.target[owners[:, None], ((ranks * lengths)[:, None] + steps).clamp_max(batch.target.shape[1] - 1)]
        return self.head(states).float(), gold, owners


def _label_losses(scores: Tensor, labels: Tensor) -> Tensor:
    """A label that the model has no output for adds no loss; it counts as an error in the scores."""
    return F.cross_entropy(scores, labels.masked_fill(labels >= scores.shape[1], -1), ignore_index=-1, reduction="none")
