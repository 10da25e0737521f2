model:
  class_path: Recaller
data:
  class_path: MemorizationDataModule
  init_args: {train_size: 32000}
trainer:
  max_epochs: 8
