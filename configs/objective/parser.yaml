model:
  class_path: DependencyParser
  init_args:
    network:
      init_args: {embedding_width: 100, hidden_width: 128, layers: 4, bidirectional: true, dropout: 0.25, outer_dropout: 0.25, cell_options: {forget_bias: 0.0}}
data:
  class_path: TreebankDataModule
  init_args: {batch_size: 32}
trainer:
  max_epochs: 15
