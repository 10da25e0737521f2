"""Test suites for targeted evaluation: minimal pairs, and items with regions and predictions."""
