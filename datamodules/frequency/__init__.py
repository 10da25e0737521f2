"""Word-frequency experiments: corpus interventions, nonce sentences, and their DataModule."""
