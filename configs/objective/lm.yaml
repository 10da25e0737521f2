model:
  class_path: LanguageModel
  init_args:
    learning_rate: 0.01
    network:
      init_args: {embedding_width: 100, hidden_width: 100}
data:
  init_args: {batch_size: 32}
trainer:
  max_epochs: 3
