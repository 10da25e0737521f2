data:
  class_path: ParallelDataModule
