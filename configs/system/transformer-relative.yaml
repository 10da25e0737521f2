model:
  class_path: Seq2Seq
  init_args:
    learning_rate: 0.002
    network:
      class_path: Seq2SeqTransformer
      init_args: {positions: relative}
data:
  class_path: PairDataModule
trainer:
  max_epochs: -1
  max_steps: 3600
  gradient_clip_val: 1.0
