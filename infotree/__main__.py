"""`python -m infotree` runs the command."""

import sys

from infotree.cli import main

if __name__ == "__main__":
    sys.exit(main())
