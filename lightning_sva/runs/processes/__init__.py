"""Where work runs, and how it stops: worker processes, devices, DDP ranks, clusters and signals."""
