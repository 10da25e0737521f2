"""Pairs of a source and a target for compositional generalization, and how far apart their splits are."""
