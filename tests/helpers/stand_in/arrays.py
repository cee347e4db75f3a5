"""Arrays that claim to be on the stand-in's GPUs. Each uses the memory of a host array, which `host(array)` returns."""

import contextlib
import ctypes
import sys
import types
from unittest import mock

import jax
import numpy as np
import torch

import stand_in

_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
API_NAME, USED = b"dlpack_exchange_api", b"used_dltensor_versioned"  # a capsule points to its name
CUDA = 2
GPU_SHIFT = 52  # as in addresses.h
TENSOR_OFFSETS = {b"dltensor_versioned": 32, b"dltensor": 0}  # of the DLTensor in each kind of capsule
IMPORT, CURRENT_STREAM = 4, 6  # among the words of the exchange API
_exchange = (ctypes.c_void_p * 7).from_buffer_copy(
    ctypes.string_at(_pointer_of(torch.Tensor.__dlpack_c_exchange_api__, API_NAME), 56)
)


in_use = []  # what deferred work may touch. A real allocator would give it only to later work of the same stream


def gpu_address(address, gpu):
    return address and address | (gpu + 1) << GPU_SHIFT


def _allocated(memory):
    if stand_in.runtime().defers_work():
        in_use.append(memory)
    return memory


def _claiming(capsule, gpu, name=b"dltensor_versioned"):
    start = _pointer_of(capsule, name) + TENSOR_OFFSETS[name]
    data = ctypes.c_uint64.from_address(start)
    data.value = gpu_address(data.value, gpu)
    (ctypes.c_int32 * 2).from_address(start + 8)[:] = CUDA, gpu
    return capsule


def tensor(values, gpu=0):
    """A real tensor over the memory of a CPU tensor or a NumPy array. It has few operators, and cannot be printed."""
    capsule, made = _claiming(values.__dlpack__(max_version=(1, 0)), gpu), ctypes.py_object()
    pointer = _pointer_of(capsule, b"dltensor_versioned")
    ctypes.pythonapi.PyCapsule_SetName(ctypes.py_object(capsule), USED)
    importing = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(ctypes.py_object))(_exchange[IMPORT])
    assert importing(pointer, made) == 0
    result = made.value
    ctypes.pythonapi.Py_DecRef(made)
    return result


def on_cpu(on_gpu):
    span = sum((length - 1) * step for length, step in zip(on_gpu.shape, on_gpu.stride(), strict=True)) + 1
    if not on_gpu.numel():
        return torch.empty(on_gpu.shape, dtype=on_gpu.dtype)
    memory = (ctypes.c_char * (span * on_gpu.element_size())).from_address(on_gpu.data_ptr() % 2**GPU_SHIFT)
    memory.owner = on_gpu
    return torch.frombuffer(memory, dtype=on_gpu.dtype).as_strided(on_gpu.shape, on_gpu.stride())


def host(array):
    return on_cpu(array).numpy() if isinstance(array, torch.Tensor) else array.values


def _dirty(shape, strides, dtype, device):
    made = _allocated(torch.empty_strided(shape, strides, dtype=dtype))
    made.untyped_storage().fill_(0x7F)
    return tensor(made, stand_in.current_device() if device.index is None else device.index)


def _copy(to, source, non_blocking=False):
    on_cpu(to).copy_(on_cpu(source))
    return to


@contextlib.contextmanager
def torch_with_cuda():
    """Gives a PyTorch without CUDA a current stream, and the operators that allocate and copy."""
    _exchange[CURRENT_STREAM] = ctypes.cast(stand_in.frameworks().current_work_stream, ctypes.c_void_p).value
    capsule = _new_capsule(ctypes.addressof(_exchange), API_NAME, None)
    with (
        mock.patch.object(torch.Tensor, "__dlpack_c_exchange_api__", capsule),
        torch.library._scoped_library("aten", "IMPL") as aten,
    ):
        aten.impl(
            "empty_strided", lambda shape, strides, dtype, device, **_: _dirty(shape, strides, dtype, device), "CUDA"
        )
        aten.impl("copy_", _copy, "CUDA")
        aten.impl("view", lambda x, shape: tensor(on_cpu(x).view(shape), x.device.index), "CUDA")
        yield


@contextlib.contextmanager
def torch_started(gpu):
    """Makes PyTorch say that it has started CUDA with this GPU current, and lets `torch.empty_strided` allocate there."""
    empty_strided = torch.empty_strided

    def allocate(shape, strides, dtype, device=None):
        return _dirty(shape, strides, dtype, device) if device else empty_strided(shape, strides, dtype=dtype)

    with (
        mock.patch.object(torch.cuda, "is_initialized", lambda: True),
        mock.patch.object(torch.cuda, "current_device", lambda: gpu),
        mock.patch.object(torch, "empty_strided", allocate),
    ):
        yield


class _Array:
    def __init__(self, values, gpu=0):
        self.values, self.gpu, self.dtype = values, gpu, values.dtype


class DLPackArray(_Array):
    """An array with DLPack alone. It does not reveal its stream, and records the one that it was asked to make wait."""

    waited = None

    def __dlpack_device__(self):
        return CUDA, self.gpu

    def __dlpack__(self, *, stream, max_version):
        self.waited = stream
        return _claiming(self.values.__dlpack__(max_version=max_version), self.gpu)


class InterfaceArray(_Array):
    """An array with `__cuda_array_interface__` alone, like those of Numba."""

    def __init__(self, values, gpu=0, stream=None, **entries):
        super().__init__(values, gpu)
        address, is_read_only = values.__array_interface__["data"]
        data = (address if gpu is None else gpu_address(address, gpu), is_read_only)
        self.__cuda_array_interface__ = {**values.__array_interface__, "data": data, "stream": stream, **entries}


class LegacyArray(InterfaceArray):
    """An array like those of Warp, or of JAX if it is read-only.

    Its `__cuda_array_interface__` names no stream, and its capsule has the format of before DLPack 1.0.
    """

    waited = None

    def __dlpack_device__(self):
        return CUDA, self.gpu

    def __dlpack__(self, *, stream):
        self.waited = stream
        writable = np.ctypeslib.as_array((ctypes.c_char * self.values.nbytes).from_address(self.values.ctypes.data))
        return _claiming(writable.view(self.dtype).reshape(self.values.shape).__dlpack__(), self.gpu, b"dltensor")


class CuPyArray(_Array):
    """An imitation of the part of cupy.ndarray that cwrap uses."""

    stream = stand_in.CUPY_STREAM  # the current one of GPU 0

    def __init__(self, shape, dtype, order="C"):
        super().__init__(_allocated(np.full(shape, 77, dtype, order)), stand_in.current_device())

    @classmethod
    def of(cls, values, gpu=0):
        made = cls((), values.dtype)
        made.values, made.gpu = values, gpu
        return made

    @property
    def data(self):
        address = ctypes.c_void_p.from_address(id(self.values) + object.__basicsize__).value
        return types.SimpleNamespace(ptr=gpu_address(address, self.gpu))

    @property
    def strides(self):
        return self.values.strides

    def transpose(self, axes):
        return self.of(self.values.transpose(axes), self.gpu)

    def __setitem__(self, key, other):
        self.values[key] = other.values

    def __dlpack__(self, *, stream, max_version):
        assert stream == -1
        return _claiming(self.values.__dlpack__(max_version=max_version), self.gpu)


@contextlib.contextmanager
def with_cupy():
    """Makes `import cupy` give an imitation for the duration of the block."""

    def get_current_stream():
        return types.SimpleNamespace(ptr=CuPyArray.stream + stand_in.current_device())

    cupy, cuda = types.ModuleType("cupy"), types.ModuleType("cupy.cuda")
    cupy.ndarray, cupy.dtype, cuda.get_current_stream = CuPyArray, np.dtype, get_current_stream
    sys.modules.update({"cupy": cupy, "cupy.cuda": cuda})
    try:
        yield
    finally:
        del sys.modules["cupy"], sys.modules["cupy.cuda"]


handler_traits = {}  # of each handler for CUDA, by its name


@contextlib.contextmanager
def jax_handlers_on_cpu():
    """Makes a module that is imported in the block register its CUDA handlers with XLA's CPU runtime.

    The module's own CPU handlers are dropped, so a JAX call runs the CUDA ones, over the stand-in.
    """
    register, as_cpu_handler = jax.ffi.register_ffi_target, stand_in.frameworks().as_cpu_handler
    as_cpu_handler.restype = ctypes.c_void_p

    def registering(name, capsule, platform):
        assert platform in ("cpu", "CUDA")
        if platform == "CUDA":
            handler_traits[name] = stand_in.frameworks().traits_of(ctypes.c_void_p(_pointer_of(capsule, None)))
            handler = as_cpu_handler(ctypes.c_void_p(_pointer_of(capsule, None)))
            register(name, _new_capsule(handler, None, None), platform="cpu")

    with mock.patch.object(jax.ffi, "register_ffi_target", registering):
        yield


def jax_lowering_for_cuda():
    return mock.patch.object(jax.lax, "platform_dependent", lambda cuda, default: cuda())
