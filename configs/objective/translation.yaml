model:
  class_path: Translator
  init_args:
    network:
      init_args: {embedding_width: 100, hidden_width: 128, layers: 4, bidirectional: true, dropout: 0.15, outer_dropout: 0.15, cell_options: {forget_bias: 0.0}}
data:
  class_path: ParallelDataModule
  init_args: {batch_size: 64}
trainer:
  max_epochs: 6
