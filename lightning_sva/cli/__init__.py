"""The `sva` command: thin wiring, no science."""
