"""PyTorch, CuPy and JAX behind the few operations that the tests need. stand_in/libraries.py has the same."""

import contextlib
import ctypes
import functools
import types

import numpy as np

import cwrap
from cwrap.toolchain.cuda import Toolkit

CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76  # of CUdevice_attribute


in_use = contextlib.nullcontext


@functools.cache
def architecture():
    """That of the first GPU, such as 90; None without one. The driver is asked, since no library need be there."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    major, minor = ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetAttribute(ctypes.byref(major), CAPABILITY_MAJOR, 0):
        return None
    driver.cuDeviceGetAttribute(ctypes.byref(minor), CAPABILITY_MINOR, 0)
    return 10 * major.value + minor.value


@functools.cache
def has_cublas():
    return any((folder / "cublas_v2.h").exists() for folder in Toolkit.find().include_dirs)


class Library:
    load = staticmethod(functools.cache(lambda declaration, target: cwrap.load(declaration, target=target)))


class Torch(Library):
    def __init__(self):
        import torch

        self.torch = torch
        torch.cuda.init()

    def to_gpu(self, values, dtype=None):
        return self.torch.tensor(values, device="cuda", dtype=dtype and getattr(self.torch, dtype))

    def to_host(self, array):
        assert array.is_cuda
        self.synchronize()
        return (array.float() if array.dtype == self.torch.bfloat16 else array).detach().cpu().numpy()

    def part(self, array, index):
        return array[index]

    def fill(self, array, value):
        array.fill_(value)

    def copy(self, array):
        return array.clone()

    def synchronize(self):
        self.torch.cuda.synchronize()

    def is_idle(self):
        return self.torch.cuda.current_stream().query()

    def new_stream(self):
        return self.torch.cuda.Stream()

    def default_stream(self):
        return self.torch.cuda.default_stream()

    def on(self, stream):
        return self.torch.cuda.stream(stream)

    def capture(self, function):
        """Gives the function's result, and a function that replays it."""
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            result = function()
        return result, graph.replay

    def as_foreign(self, array, stream):
        interface = {**array.__cuda_array_interface__, "version": 3, "stream": stream.cuda_stream}
        return types.SimpleNamespace(array=array, __cuda_array_interface__=interface)


class CuPy(Library):
    def __init__(self):
        import cupy

        self.cupy = cupy
        cupy.cuda.runtime.getDeviceCount()

    def to_gpu(self, values, dtype=None):
        return self.cupy.array(values, dtype)

    def to_host(self, array):
        self.synchronize()
        return array.get()

    def part(self, array, index):
        return array[index]

    def fill(self, array, value):
        array.fill(value)

    def copy(self, array):
        return array.copy()

    def synchronize(self):
        self.cupy.cuda.runtime.deviceSynchronize()

    def is_idle(self):
        return self.cupy.cuda.get_current_stream().done

    def new_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def default_stream(self):
        return self.cupy.cuda.Stream.null

    def on(self, stream):
        return stream

    def capture(self, function):
        self.synchronize()
        with self.new_stream() as stream:
            stream.begin_capture()
            try:
                result = function()
            finally:
                graph = stream.end_capture()
        return result, graph.launch

    def as_foreign(self, array, stream):
        interface = {**array.__cuda_array_interface__, "stream": stream.ptr}
        return types.SimpleNamespace(array=array, __cuda_array_interface__=interface)


class Jax(Library):
    def __init__(self):
        import jax

        self.jax, self.device = jax, jax.devices("cuda")[0]

    def to_gpu(self, values, dtype=None):
        return self.jax.device_put(values, self.device).astype(dtype or values.dtype)

    def to_host(self, array):
        assert array.devices() == {self.device}
        return np.asarray(array.astype("float32") if array.dtype == "bfloat16" else array)


@functools.cache
def find_library(name):
    """None if it is not installed, or was built without CUDA, which PyTorch reports with an assertion."""
    with contextlib.suppress(ImportError, RuntimeError, AssertionError):
        return {"torch": Torch, "cupy": CuPy, "jax": Jax}[name]()
    return None
