model:
  class_path: SlotModel
data:
  class_path: VerbDataModule
  init_args: {forms: all, frequency_power: 0.5, batch_size: 128}
trainer:
  max_epochs: 30
