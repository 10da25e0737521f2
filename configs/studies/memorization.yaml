title: "Does language teach a network to remember?"
description: Liu et al. 2018 at sizes for two CPU cores, on WikiText-2 or on --data
analysis: memorization
seeds: 3
base:
  model: Recaller
  data: MemorizationDataModule
  data.train_size: 25600
  data.validation_size: 1000
  data.test_size: 2000
  model.watched: 500
  trainer.max_epochs: 10
grid:
  setting:
    key: data.setting
    values: [uniform, unigram, 5-gram, 10-gram, 50-gram, language]
  length:
    key: data.length
    values: [10, 20, 40]
  hidden:
    key: model.network.hidden_width
    values: [50, 100]
cases:
  - when: {hidden: 100}
    seeds: 1
    set: {model.network.embedding_width: 100}
