"""`python -m lightning_sva ...` is `sva ...`, for launchers such as torchrun."""

import sys

from lightning_sva.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
