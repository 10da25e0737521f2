title: "What do four training signals teach a network about syntax?"
description: Blevins, Levy & Zettlemoyer 2018 at sizes for two CPU cores, on EWT and Multi30k
analysis: hierarchy
seeds: 1
probing:
  treebank: ewt
  fit_on: dev
  tasks: [pos, parent, grandparent, great-grandparent, arc, arc-matched]
base:
  data: TreebankDataModule
  data.path: ewt
  data.use_dev: false # the probes are fitted on dev
  data.batch_size: 32
  model.network.embedding_width: 100
  model.network.hidden_width: 128
  model.network.layers: 4
  model.network.bidirectional: true
  model.network.cell_options: {forget_bias: 0.0}
  model.network.dropout: 0.15
  model.network.outer_dropout: 0.15
grid:
  source:
    key: model
    values: {srl: RoleLabeller, parser: DependencyParser, translation: Translator, lm: TwoWayLanguageModel}
cases:
  - when: {source: parser}
    set:
      model.network.dropout: 0.25
      model.network.outer_dropout: 0.25
      trainer.max_epochs: 15
  - when: {source: srl}
    set:
      trainer.max_epochs: 12
  - when: {source: translation}
    set:
      data: ParallelDataModule
      data.path: multi30k/tok
      data.batch_size: 64
      trainer.max_epochs: 6
  - when: {source: lm}
    set:
      model.network: TwoStackNetwork
      model.network.embedding_width: 128
      model.network.dropout: 0.1
      model.network.outer_dropout: 0.25
      model.tie_embeddings: true
      model.weight_decay: 0.1
      trainer.max_epochs: 10
