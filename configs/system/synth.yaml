model:
  class_path: RuleSynthesizer
  init_args:
    learning_rate: 0.005
    decoder_width: 128
    decoder_dropout: 0.0
    network:
      class_path: RecurrentNetwork
      init_args: {embedding_width: 32, hidden_width: 64, bidirectional: true}
data:
  class_path: PairDataModule
  init_args: {batch_size: 32}
trainer:
  max_epochs: -1
  max_steps: 8000
  val_check_interval: 2000
  check_val_every_n_epoch: null
