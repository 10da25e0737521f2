model:
  class_path: PatternAssociator
data:
  class_path: VerbDataModule
  init_args: {schedule: staged, batch_size: 420} # one batch is one epoch
trainer:
  max_epochs: 200
  check_val_every_n_epoch: 10
