model:
  class_path: Seq2Seq
  init_args:
    learning_rate: 0.0005
    network:
      class_path: T5Network
      init_args: {name: google-t5/t5-small, dropout: 0.0}
data:
  class_path: PairDataModule
  init_args: {batch_size: 8, eval_batch_size: 128, validation_size: 64}
trainer:
  max_epochs: -1
  max_steps: 400
  gradient_clip_val: 1.0
