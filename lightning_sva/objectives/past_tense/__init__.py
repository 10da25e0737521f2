"""Three models of the past tense."""
