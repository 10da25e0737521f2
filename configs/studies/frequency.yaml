title: "Does frequency decide agreement?"
description: Wei et al. 2021 at sizes for two CPU cores, with all levels of a question in one corpus
analysis: frequency
seeds: 1
seeded: [data.rotation] # each seed moves the verbs on by one level
base:
  data: FrequencyDataModule
  data.train_size: 250000
  data.validation_size: 2000
  data.test_size: 30000
  model.tie_embeddings: true
  model.weight_decay: 0.05
grid:
  model:
    key: model
    values: {mlm: MaskedLanguageModel, lstm: LanguageModel}
  corpus:
    key: data.levels # each is the count of the singular form, and that of the plural
    values:
      absolute: [[1, 1], [3, 3], [10, 10], [30, 30], [100, 100], [300, 300]]
      ratio: [[100, 1], [100, 3], [100, 10], [100, 30], [100, 100], [30, 100], [10, 100], [3, 100], [1, 100]]
cases:
  - when: {model: mlm}
    set:
      model.network: TransformerNetwork
      model.network.bidirectional: true
      model.mask_rate: 0.25
      trainer.max_epochs: 5
  - when: {model: lstm}
    set:
      model.network.embedding_width: 100
      model.network.hidden_width: 100
      trainer.max_epochs: 3
