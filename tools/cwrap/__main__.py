"""`python -m cwrap`."""

import sys

from cwrap.cli import run_process

sys.exit(run_process())
