"""The parts of the two feature-coded models of the past tense."""
