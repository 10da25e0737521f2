"""Sentences with labels on their words: readers, the named treebanks, and their DataModule."""
