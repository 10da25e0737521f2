data:
  class_path: ConstructedDataModule
