"""Every speed figure in the docs. Run `python -m benchmarks --help` in a checkout."""
