import sys

import pytest

from support import run


@pytest.fixture
def run_demo():
    return lambda folder: run(sys.executable, folder / "demo.py").stdout
