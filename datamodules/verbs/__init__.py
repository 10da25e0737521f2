"""Lists of verbs and their past tenses, in letters or phonemes."""
