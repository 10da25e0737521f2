extends: agreement
title: "Rule or shortcut? A demonstration on synthetic sentences"
description: the agreement study in miniature, on synthetic sentences; needs no download
seeds: 2
probing:
  treebank: constructed
  when: {objective: lm, cell: lstm}
  tasks: [pos, parent, grandparent, arc]
  train_size: 300
  width: 50
base:
  data: ConstructedDataModule
  data.size: 60000
  data.test_share: 0.08
  data.batch_size: 64
  model.network.compiled: false # the first compilation would take longer than it saves
  trainer.max_epochs: 4
cases:
  - when: {objective: classifier}
    set:
      data.train_size: 4000
      model.network.embedding_width: 30
      model.network.hidden_width: 30
      model.learning_rate: 0.01
  - when: {objective: lm}
    seeds: 1
    set:
      data.train_size: 9000
      model.learning_rate: 0.03
