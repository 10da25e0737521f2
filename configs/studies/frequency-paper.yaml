extends: frequency
description: Wei et al. 2021 with a model for each level, at the size of BERT-base; needs GPUs and a corpus of all Wikipedia
seeds: 3
base:
  data.train_size: null
  data.test_size: 200000
  data.least_count: 10000 # so that every level has the same verbs
  data.batch_size: 256
  model.weight_decay: 0.01
grid:
  corpus:
    key: data.levels
    values:
      unchanged: []
      1-1: [[1, 1]]
      10-10: [[10, 10]]
      100-100: [[100, 100]]
      1000-1000: [[1000, 1000]]
      10000-10000: [[10000, 10000]]
      100-300: [[100, 300], [300, 100]]
      100-1000: [[100, 1000], [1000, 100]]
      100-3000: [[100, 3000], [3000, 100]]
      100-10000: [[100, 10000], [10000, 100]]
cases:
  - when: {model: mlm}
    set:
      model.network: TransformerNetwork
      model.network.bidirectional: true
      model.network.layers: 12
      model.network.heads: 12
      model.network.hidden_width: 768
      model.network.dropout: 0.1
      model.learning_rate: 0.0002
      trainer.max_epochs: 40
  - when: {model: lstm}
    set:
      model.network.layers: 2
      model.network.embedding_width: 650
      model.network.hidden_width: 650
      model.learning_rate: 0.001
      trainer.max_epochs: 10
