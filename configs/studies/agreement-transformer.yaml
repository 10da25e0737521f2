extends: agreement
description: the agreement study with a small Transformer beside the LSTM, and with masked language models
seeds: 2
grid:
  cell:
    key: model.network
    values: {lstm: RecurrentNetwork, transformer: TransformerNetwork}
  objective:
    key: model
    values: {classifier: GrammaticalityClassifier, lm: LanguageModel, mlm: MaskedLanguageModel}
cases:
  - set: {model.network.embedding_width: 96, model.network.hidden_width: 96, model.weight_decay: 0.05}
  - when: {objective: lm}
    set: {data.batch_size: 32, trainer.max_epochs: 3}
  - when: {objective: mlm}
    set: {model.network.bidirectional: true, model.mask_rate: 0.25, model.tie_embeddings: true, trainer.max_epochs: 12}
  - when: {cell: transformer}
    set: {model.learning_rate: 0.002}
  - when: {cell: lstm, objective: mlm}
    set: {model.network.hidden_width: 48} # each direction; together as wide as the tied embeddings
