"""From what a model said about each item to scores, with their intervals and baselines."""
