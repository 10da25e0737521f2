model:
  class_path: Seq2Seq
  init_args:
    learning_rate: 0.02
    network:
      class_path: CGPSNetwork
data:
  class_path: PairDataModule
trainer:
  max_epochs: -1
  max_steps: 4400
  gradient_clip_val: 1.0
