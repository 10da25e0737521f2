model:
  class_path: TwoWayLanguageModel
  init_args:
    tie_embeddings: true
    weight_decay: 0.1
    network:
      class_path: TwoStackNetwork
      init_args: {embedding_width: 128, hidden_width: 128, layers: 4, dropout: 0.1, outer_dropout: 0.25, cell_options: {forget_bias: 0.0}}
data:
  class_path: TreebankDataModule
  init_args: {batch_size: 32}
trainer:
  max_epochs: 10
