extends: hierarchy
description: the same with wide networks, as in the paper, but still on EWT and Multi30k; for a GPU
seeds: 3
base:
  model.learning_rate: 0.001
  model.network.dropout: 0.33
  model.network.outer_dropout: 0.33
  trainer.max_epochs: 40
cases:
  - when: {source: parser}
    set:
      model.network.hidden_width: 400
      model.head_width: 500
  - when: {source: srl}
    set:
      model.network.hidden_width: 300
  - when: {source: translation}
    set:
      data: ParallelDataModule
      data.path: multi30k/tok
      data.batch_size: 64
      model.network.embedding_width: 500
      model.network.hidden_width: 500
      model.decoder_width: 500
      model.decoder_layers: 4
      model.decoder_dropout: 0.3
      trainer.max_epochs: 20
  - when: {source: lm}
    set:
      model.network: TwoStackNetwork
      model.network.embedding_width: 1000
      model.network.hidden_width: 1000
      model.tie_embeddings: true
