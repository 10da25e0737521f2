model:
  class_path: Seq2Seq
  init_args:
    learning_rate: 0.01
    network:
      class_path: ShuffleExchangeNetwork
      init_args: {hidden_width: 32}
data:
  class_path: PairDataModule
  init_args: {batch_size: 32}
trainer:
  max_epochs: -1
  max_steps: 2000
  gradient_clip_val: 1.0
