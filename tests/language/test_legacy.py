"""The forms of PyTorch's 2017 declarations, with a plugin for their own keys and types."""

import runpy

import pytest

import cwrap
from support import MODULES


@pytest.fixture(scope="module")
def m():
    plugin = runpy.run_path(MODULES / "language/legacy_plugin.py")["Legacy"]()
    with pytest.warns(UserWarning, match="Legacy takes the argument key 'wrap_dim' from the built-in WrapDim"):
        return cwrap.load(MODULES / "language/legacy.cwrap", plugins=[plugin])


def test_several_constants_in_one(m):
    tensor = [0, 0]
    assert m.set_(tensor) is tensor
    assert m.seen() == [2, 1, 0, 1, 1]


def test_defaults_repeats_and_an_allocated_output(m):
    assert m.addmv([0, 0, 0], (1, 2)) == [None]
    assert m.seen() == [1, 1, 3, 9, 1, -1, 1, 3, 1, 2]
    assert m.addmv([], (), 0.5, sorted=False, weights=[0], upper=False, out=[7]) == [7, None]
    assert m.seen() == [2, 0.5, 0, 9, 0, 1, 2, 0, 0.5, 0]


def test_a_block_inside_a_false_condition(m):
    assert not hasattr(m, "hidden_by_the_preprocessor")
