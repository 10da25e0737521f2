title: "Subject-verb agreement: rule or shortcut?"
description: Bansal, Bhatt & Agarwal 2021 at sizes for two CPU cores, on Linzen's corpus or on --data
analysis: agreement
seeds: 5
suites: [marvin-linzen-frequent]
rsa_sentences: 2000
base:
  data: LinzenDataModule
  data.train_size: 27000
  data.validation_size: 2000
  data.test_size: 30000
  trainer.max_epochs: 6
grid:
  cell:
    key: model.network.cell
    values: [lstm, gru, onlstm, decay]
  objective:
    key: model
    values: {classifier: GrammaticalityClassifier, lm: LanguageModel}
  sampling:
    key: data.sampling
    values: [natural, selective]
cases:
  - when: {objective: classifier}
    set:
      model.weight_decay: 0.05
  - when: {objective: lm}
    seeds: 2
    set:
      model.network.embedding_width: 100
      model.network.hidden_width: 100
      model.learning_rate: 0.01
      data.batch_size: 32
      trainer.max_epochs: 3
