"""Measures cwrap against other ways of calling C from Python. Run `scripts/benchmark`."""
