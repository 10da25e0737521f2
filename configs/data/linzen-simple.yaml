data:
  class_path: SimplifiedLinzenDataModule
