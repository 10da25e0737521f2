"""The memorization study (Liu et al. 2018)."""
