"""`raises`, and results that point to C's memory."""

import errno
import os
import subprocess

import numpy as np
import pytest

from support import module_fixture

pytestmark = [pytest.mark.oldest_python, pytest.mark.free_threaded, pytest.mark.sanitized]

m = module_fixture("handles/library.yaml")


def test_a_status_is_not_returned(m):
    assert m.open_node(4).id() == 4


def test_the_first_rule_that_holds_raises_and_outputs_are_freed(m):
    before = m.live()
    with pytest.raises(m.OpenError, match=r'^\{id\} -1: 100% "bad" -1.5 toy True$'):
        m.open_node(-1)
    with pytest.raises(AttributeError, match="NoSuchError"):
        m.open_node(-2)
    with pytest.raises(subprocess.SubprocessError):
        m.open_node(-3)
    with pytest.raises(RuntimeError, match=r"open_node\(\) failed: result < 0 with result -4"):
        m.open_node(-4)
    assert m.live() == before
    assert m.OpenError.__mro__[:3] == (m.OpenError, m.ToyError, ValueError)
    assert m.OpenError.__module__ == "library"


def test_errno(m, tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        m.fopen(tmp_path / "missing")
    assert (caught.value.errno, caught.value.strerror) == (errno.ENOENT, os.strerror(errno.ENOENT))
    with pytest.raises(IsADirectoryError):
        m.fopen(tmp_path, "w")


def test_keep_result(m):
    os.close(m.dup(1))
    with pytest.raises(OSError, match=os.strerror(errno.EBADF)):
        m.dup(-1)


def test_an_array_is_freed_with_its_last_view(m):
    before = m.live()
    view = m.squares(4)[2:]
    assert (view.tolist(), view.flags.writeable, m.live()) == ([4, 9], True, before + 1)
    del view
    assert m.live() == before


def test_null_and_negative_arrays(m):
    assert m.squares(0).shape == (0,)
    assert m.maybe_squares(-1) is None
    with pytest.raises(RuntimeError, match="null pointer"):
        m.squares(1000)


def test_copies_of_c_memory(m):
    before = m.live()
    table, rows = m.table()
    assert (table.tolist(), table.dtype, table.flags.owndata, rows) == ([[1, 2], [3, 4], [5, 6]], np.int16, True, 3)
    assert m.maybe_squares(2) == np.array([0.0, 1.0]).tobytes()
    assert (m.greeting("é"), m.new_point(1), m.live()) == ("hi é", (0, 0), before)
    with pytest.raises(RuntimeError, match="null pointer"):
        m.new_point(0)
