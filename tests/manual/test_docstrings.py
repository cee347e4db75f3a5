"""Runs the examples in the docstrings of cwrap's own source."""

import doctest
import importlib

import pytest

from support import ROOT

SOURCE = ROOT / "tools"
WITH_EXAMPLES = [
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(SOURCE.glob("cwrap/**/*.py"))
    if "embedded" not in path.parts and "  >>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples(name):
    results = doctest.testmod(importlib.import_module(name))
    assert results.attempted and not results.failed
