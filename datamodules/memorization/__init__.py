"""Sequences to memorize: windows on a text that is shuffled more or less (Liu et al. 2018)."""
