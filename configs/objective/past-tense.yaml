model:
  class_path: PastTenseTranslator
  init_args:
    learning_rate: 0.01
    weight_decay: 0.05
    network:
      init_args: {embedding_width: 50, hidden_width: 50, bidirectional: true, outer_dropout: 0.15}
data:
  class_path: VerbDataModule
trainer:
  max_epochs: 50
