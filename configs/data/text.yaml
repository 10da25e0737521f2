# Give the text with --data.path.
data:
  class_path: TextDataModule
