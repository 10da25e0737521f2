model:
  class_path: Seq2Seq
  init_args:
    learning_rate: 0.01
    network:
      class_path: MetaNetwork
data:
  class_path: PairDataModule
  init_args: {primitives: [walk, look, run, jump]}
trainer:
  max_epochs: -1
  max_steps: 2800
