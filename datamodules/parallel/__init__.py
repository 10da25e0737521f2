"""Pairs of a source and a target sequence, such as translations."""
