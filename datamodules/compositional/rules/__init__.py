"""Grammars of rewrite rules (Nye et al. 2020), their interpreter and their prior."""
