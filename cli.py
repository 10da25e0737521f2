"""`python cli.py ...` in a checkout is the installed `sva ...`."""

import sys

from lightning_sva.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
