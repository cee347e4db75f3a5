"""The libraries of gpu/real_libraries.py, over the stand-in, so that the tests for a GPU can be tried without one."""

import contextlib
import ctypes
import functools

import jax
import numpy as np
import torch

import stand_in
from stand_in import arrays
from stand_in.fixtures import tidy

HOST_TO_DEVICE, DEVICE_TO_DEVICE = 1, 3


@contextlib.contextmanager
def in_use():
    """Sets up the imitations of PyTorch's CUDA support and of CuPy around a test."""
    with arrays.torch_with_cuda(), arrays.with_cupy(), tidy():
        yield


def architecture():
    return stand_in.current_settings().architecture


def has_cublas():
    return stand_in.has_cublas


class _WithStreams:
    """The base of the libraries that have streams. A subclass defines `wrap`, `address` and the property `stream`."""

    load = staticmethod(functools.cache(stand_in.load))

    def to_gpu(self, values, dtype=None):
        arrays.in_use.append(own := np.array(values, dtype))
        return self.wrap(own)

    def to_host(self, array):
        self.synchronize()
        return arrays.host(array).copy()

    def part(self, array, index):
        return self.wrap(arrays.host(array)[index])

    def fill(self, array, value):
        values = np.full_like(arrays.host(array), value)
        stand_in.cuda(
            "cudaMemcpyAsync", self.address(array), values.ctypes.data, values.nbytes, HOST_TO_DEVICE, self.stream
        )

    def copy(self, array):
        copy = self.to_gpu(np.zeros_like(arrays.host(array)))
        size = arrays.host(array).nbytes
        stand_in.cuda("cudaMemcpyAsync", self.address(copy), self.address(array), size, DEVICE_TO_DEVICE, self.stream)
        return copy

    def synchronize(self):
        stand_in.cuda("cudaDeviceSynchronize")

    def is_idle(self):
        return stand_in.runtime().cudaStreamQuery(ctypes.c_void_p(self.stream)) == 0

    def new_stream(self):
        return stand_in.new_stream()

    def default_stream(self):
        return 0

    @contextlib.contextmanager
    def on(self, stream):
        before, self.stream = self.stream, stream
        try:
            yield
        finally:
            self.stream = before

    def capture(self, function):
        stream = self.new_stream()
        with self.on(stream), stand_in.captured(stream) as replay:
            return function(), replay

    def as_foreign(self, array, stream):
        return arrays.InterfaceArray(arrays.host(array), stream=stream)


class Torch(_WithStreams):
    wrap = staticmethod(arrays.tensor)
    address = staticmethod(torch.Tensor.data_ptr)

    @property
    def stream(self):
        return ctypes.c_int.in_dll(stand_in.frameworks(), "torch_stream").value

    @stream.setter
    def stream(self, handle):
        ctypes.c_int.in_dll(stand_in.frameworks(), "torch_stream").value = handle

    def to_gpu(self, values, dtype=None):
        arrays.in_use.append(own := torch.tensor(values, dtype=dtype and getattr(torch, dtype)))
        return self.wrap(own)

    def to_host(self, array):
        if array.dtype != torch.bfloat16:
            return super().to_host(array)
        self.synchronize()
        return arrays.on_cpu(array).float().numpy()


class CuPy(_WithStreams):
    wrap = staticmethod(arrays.CuPyArray.of)

    def address(self, array):
        return array.data.ptr

    @property
    def stream(self):
        return arrays.CuPyArray.stream

    @stream.setter
    def stream(self, handle):
        arrays.CuPyArray.stream = handle


class _CompiledForGpu:
    """A `jax` module whose functions run its CUDA handlers. Their arrays are NumPy's."""

    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        def call(*arguments, **keywords):
            leaves, structure = jax.tree.flatten(arguments)

            def traced(operands):
                given = structure.unflatten([operands.get(position, leaf) for position, leaf in enumerate(leaves)])
                return getattr(self._module, name)(*given, **keywords)

            operands = {position: leaf for position, leaf in enumerate(leaves) if hasattr(leaf, "shape")}
            with arrays.jax_lowering_for_cuda():
                return jax.block_until_ready(jax.jit(traced)(operands))

        return call


class Jax:
    @staticmethod
    @functools.cache
    def load(declaration, target):
        with arrays.jax_handlers_on_cpu():
            return _CompiledForGpu(stand_in.load(declaration, target))

    def to_gpu(self, values, dtype=None):
        return values.astype(jax.numpy.dtype(dtype or values.dtype))

    def to_host(self, array):
        return np.asarray(array.astype("float32") if array.dtype == "bfloat16" else array)


def find_library(name):
    return {"torch": Torch, "cupy": CuPy, "jax": Jax}[name]()
