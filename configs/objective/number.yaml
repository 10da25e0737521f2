model:
  class_path: NumberPredictor
