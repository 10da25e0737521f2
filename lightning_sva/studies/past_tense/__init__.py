"""The past-tense study."""
