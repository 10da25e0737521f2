extends: memorization
description: Liu et al. 2018 at the published sizes, for a cluster; give the Penn Treebank's folder with --data
seeds: 1
base:
  data.tokenizer: whitespace
  data.train_size: null
  data.validation_size: 100000
  data.test_size: 100000
  data.batch_size: 128
  model.watched: 10000
  model.learning_rate: 0.001
  model.schedule: plateau
  model.patience: 3
  model.max_halvings: 7 # the rate is then under 1e-5
  model.network.cell_options: {forget_bias: 0}
  trainer.max_epochs: 240
grid:
  length:
    key: data.length
    values: [10, 20, 40, 60, 80, 100, 120, 140, 160, 180, 200, 220, 240, 260, 280, 300]
  hidden:
    key: model.network.hidden_width
    values: [50, 100, 200]
cases:
  - when: {hidden: 100}
    set: {model.network.embedding_width: 100}
  - when: {hidden: 200}
    set: {model.network.embedding_width: 200}
