"""The report of `sva inspect`."""
