"""Fixtures for the tests that run over the stand-in."""

import contextlib

import pytest

import stand_in
from stand_in import arrays

needs_nvcc = pytest.mark.skipif(not stand_in.has_nvcc, reason="needs nvcc")


@pytest.fixture(scope="module")
def libraries():
    with arrays.torch_with_cuda(), arrays.with_cupy():
        yield


@contextlib.contextmanager
def tidy():
    """Starts the block on GPU 0, and checks that it leaves that device current and no CUDA error pending."""
    stand_in.runtime().bind_context(0)
    stand_in.records()
    yield
    stand_in.cuda("cudaDeviceSynchronize")
    arrays.in_use.clear()
    assert (stand_in.current_device(), stand_in.runtime().cudaGetLastError()) == (0, 0)


@pytest.fixture(autouse=True)
def tidy_runtime(libraries):
    with tidy():
        yield


def stand_in_fixture(declaration, target="cpython"):
    """Makes a fixture that builds a declaration file against the stand-in, as module_fixture does without it."""

    @pytest.fixture(scope="module")
    def built(libraries):
        if target != "jax":
            return stand_in.load(declaration, target)
        with arrays.jax_handlers_on_cpu():
            return stand_in.load(declaration, target)

    return built


def assert_refused(error, message, function, *arguments, **keywords):
    """Checks that the call raises the error, and that it queues no work on a GPU."""
    stand_in.records()
    with pytest.raises(error, match=message):
        function(*arguments, **keywords)
    harmless = {"set_device", "wait", "host_function", "synchronize", "set_attribute", "occupancy"}
    assert {record.what for record in stand_in.records()} <= harmless
