"""CUDA without a GPU: modules that nvcc has built, over a runtime that stands in for CUDA's (see machine.h).

It has two GPUs, with contexts and streams of their own and memory that the host cannot read. A stream can be held back
or captured. Kernels run as the host's code, one at a time, so it cannot show a race inside one.
"""

import concurrent.futures
import contextlib
import ctypes
import functools
import json
import types
from pathlib import Path

import jax
import torch

import cwrap
from cwrap.toolchain.cache import cache_folder, locked
from cwrap.toolchain.cuda import Toolkit
from cwrap.toolchain.environment import compiler_command
from cwrap.toolchain.files import write_files
from cwrap.toolchain.stamps import digest
from support import ROOT, run

HERE = Path(__file__).parent
CUPY_STREAM, TORCH_STREAM, XLA_STREAM = 100, 200, 300  # the first two have their device added
_RUNTIME_SOURCES = ("devices", "streams", "memory", "kernels", "cublas")
TOOLKIT = Toolkit.find()
has_nvcc = TOOLKIT is not None
has_cublas = has_nvcc and any((folder / "cublas_v2.h").exists() for folder in TOOLKIT.include_dirs)


class Settings(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int) for name in ("is_recording", "architecture", "has_no_code", "contexts")]


@functools.cache
def folder():
    """Builds the stand-in's shared libraries on first use, and returns their folder."""
    include = Path(cwrap.get_include())
    sources = [*sorted(HERE.rglob("*.cpp")), *sorted(HERE.rglob("*.h")), *sorted((ROOT / "csrc").iterdir())]
    sources += [
        ROOT / "csrc/mxfp4_blocks.h",
        ROOT / "tests/modules/cuda/gpu_kernels.cuh",
        ROOT / "tests/modules/cuda/library_floats.cuh",
        *sorted((ROOT / "examples/convolution").glob("*.[ch]*")),
        include / "cwrap/cuda/zeroing.h",
        include / "cwrap/cuda/runs.h",
        include / "cwrap/microscaling.h",
    ]
    built = cache_folder() / f"stand-in-{digest(b''.join(map(Path.read_bytes, sources)))}"
    toolkit = [f"-isystem{folder}" for folder in TOOLKIT.include_dirs]
    home = Path(torch.__file__).parent
    c10 = ["-std=c++20", f"-isystem{home / 'include'}", home / "lib/libc10.so"]
    libraries = {
        "libstand_in.so": [*(HERE / f"{name}.cpp" for name in _RUNTIME_SOURCES), *toolkit],
        "libtorch_cuda.so": [HERE / "frameworks.cpp", f"-isystem{jax.ffi.include_dir()}", *c10],
        "libtwins.so": [HERE / "emulation/twins.cpp", f"-I{HERE / 'emulation'}", f"-I{include}", *toolkit, "-pthread"],
    }
    with locked(built):
        for name, arguments in libraries.items():
            if not (built / name).exists():
                flags = ["-std=c++17", "-O1", "-shared", "-fPIC", f"-Wl,-soname,{name}"]
                more = [built / "libstand_in.so"] if name != "libstand_in.so" else []
                run(*compiler_command("CXX"), *flags, *arguments, *more, "-o", built / name)
    return built


@functools.cache
def runtime():
    library = ctypes.CDLL(folder() / "libstand_in.so")
    library.take_records.restype = ctypes.c_char_p
    ctypes.CDLL(folder() / "libtwins.so").add_twins()
    return library


@functools.cache
def frameworks():
    runtime()
    return ctypes.CDLL(folder() / "libtorch_cuda.so")


def load(declaration, target="cpython"):
    """Builds a declaration file against the stand-in. The module gets a new name, so the real one can be loaded too."""
    path = folder() / f"{declaration.stem}_stand_in.yaml"
    keys = {
        "extends": [str(declaration)],
        "cuda": {"archs": [90], "args": ["--cudart=none"]},
        "libraries": ["stand_in"],
        "library_dirs": [str(folder())],
    }
    write_files({path: json.dumps(keys).encode()})
    runtime()
    return cwrap.load(path, target=target)


def records():
    """Returns the requests that the runtime has received since the last call of this function."""
    lines = runtime().take_records().decode().splitlines()
    return [types.SimpleNamespace(**json.loads(line)) for line in lines]


def outline():
    """Returns the new records as tuples of the operation, the device and the stream."""
    return [(record.what, record.device, getattr(record, "stream", None)) for record in records()]


def current_device():
    device = ctypes.c_int()
    runtime().cudaGetDevice(ctypes.byref(device))
    return device.value


def cuda(name, *arguments):
    """Calls a function of the stand-in runtime, and raises if it fails. An integer is passed as wide as a pointer."""
    wide = [ctypes.c_void_p(argument) if isinstance(argument, int) else argument for argument in arguments]
    status = getattr(runtime(), name)(*wide)
    if status:
        runtime().cudaGetLastError()
        raise RuntimeError(f"{name}: CUDA error {status}")


def new_stream():
    handle = ctypes.c_void_p()
    cuda("cudaStreamCreateWithFlags", ctypes.byref(handle), 1)
    return handle.value


@contextlib.contextmanager
def held(stream):
    """Work on the stream waits until the block ends."""
    cuda("hold_stream", stream)
    try:
        yield
    finally:
        cuda("cudaDeviceSynchronize")


@contextlib.contextmanager
def captured(stream):
    """Captures the block's work on the stream in a graph, and yields a function that replays the graph.

    If the block does something that CUDA forbids during a capture, leaving it raises RuntimeError.
    """
    graph = ctypes.c_void_p()
    cuda("cudaStreamBeginCapture", stream, 0)
    try:
        yield lambda: cuda("cudaGraphLaunch", graph, stream)
    finally:
        cuda("cudaStreamEndCapture", stream, ctypes.byref(graph))


def in_new_thread(function):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def current_settings():
    return Settings.in_dll(runtime(), "settings")


@contextlib.contextmanager
def changed(**values):
    """Changes fields of the stand-in's Settings for the duration of the block."""
    settings = current_settings()
    before = {name: getattr(settings, name) for name in values}
    try:
        for name, value in values.items():
            setattr(settings, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(settings, name, value)
