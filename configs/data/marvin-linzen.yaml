data:
  class_path: MarvinLinzenDataModule
