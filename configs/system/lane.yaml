model:
  class_path: Lane
  init_args:
    learning_rate: 0.003
    schedule: constant
    select_by: accuracy
    decoder_width: 48
    decoder_dropout: 0.0
    network:
      class_path: RecurrentNetwork
      init_args: {embedding_width: 32, hidden_width: 32, bidirectional: true}
data:
  class_path: PairDataModule
  init_args: {batch_size: 16}
trainer:
  max_epochs: -1
  max_steps: 2000
  val_check_interval: 100
  check_val_every_n_epoch: null
  gradient_clip_val: 0.5
