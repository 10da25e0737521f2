data:
  class_path: LinzenDataModule
