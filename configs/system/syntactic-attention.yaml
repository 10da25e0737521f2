model:
  class_path: Seq2Seq
  init_args:
    learning_rate: 0.005
    weight_decay: 0.1
    network:
      class_path: SyntacticAttentionNetwork
data:
  class_path: PairDataModule
trainer:
  max_epochs: -1
  max_steps: 2800
