"""Run folders, checkpoints, and the functions behind `sva fit|validate|test|predict`."""
