model:
  class_path: Seq2Seq
  init_args:
    learning_rate: 0.003
    network:
      class_path: EvolvedTransformer
data:
  class_path: PairDataModule
trainer:
  max_epochs: -1
  max_steps: 1800
  gradient_clip_val: 1.0
