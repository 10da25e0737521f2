"""One scorer for each kind of model: from sentences to log probabilities."""
