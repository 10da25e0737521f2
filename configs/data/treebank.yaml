data:
  class_path: TreebankDataModule
