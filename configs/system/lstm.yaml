model:
  class_path: Seq2Seq
  init_args:
    learning_rate: 0.01
    decoder_width: 96
    decoder_dropout: 0.0
    attention: false
    network:
      class_path: RecurrentNetwork
      init_args: {embedding_width: 32, hidden_width: 64, bidirectional: true}
data:
  class_path: PairDataModule
trainer:
  max_epochs: -1
  max_steps: 1800
