"""The `pybind11` target, with C++ classes that the user has bound with pybind11."""

import array
import gc
import inspect

import pytest

import cwrap
from cwrap.testing import build
from support import assert_no_leak, module_fixture

m = module_fixture("handles/bound.yaml")


def test_pointers_references_and_values(m):
    counter = m.Counter()
    counter.bump(by=2)
    copy = counter.copied()
    counter.bump()
    assert (m.peek(counter), m.peek(copy), m.peek(None)) == (3, 2, -1)
    assert str(inspect.signature(counter.bump)) == "(by=1)"


def test_keep_alive_and_borrowed(m):
    counter, other = m.Counter(), m.Counter()
    assert counter.attached() is None
    other.bump(7)
    counter.attach(other)
    del other
    gc.collect()
    assert m.peek(counter.attached()) == 7


def test_keep_alive_holds_an_arrays_memory_once(m):
    counter, values = m.Counter(), array.array("d", [5])
    assert_no_leak(lambda: counter.watch(values), values)
    with pytest.raises(BufferError):
        values.append(0)
    assert counter.first() == 5
    counter = None
    values.append(0)


def test_the_pybind11_target_needs_the_users_module():
    with pytest.raises(cwrap.Error, match="(?s)PyInit_.*PYBIND11_MODULE"):
        build("functions: []", target="pybind11")


def test_pybind11_exceptions_keep_their_type(m):
    with pytest.raises(KeyError, match="from pybind11"):
        m.refuse()
