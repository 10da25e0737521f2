"""Plain text, for language models and for scoring sentences of your own."""
