model:
  class_path: GrammaticalityClassifier
