model:
  class_path: VerbInflector
