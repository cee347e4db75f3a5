"""CUDA without a GPU: modules that nvcc has built, over a runtime that records, with arrays that only claim a GPU.

This shows which calls are made, on which device and stream, and in which order. Nothing runs at the same time as
anything else, so it cannot show a race.
"""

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
TOOLKIT = Toolkit.find()
has_nvcc = TOOLKIT is not None
has_cublas = has_nvcc and any((each / "cublas_v2.h").exists() for each in TOOLKIT.include_dirs)


class Settings(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_int) for name in ("is_recording", "architecture", "has_no_code", "is_capturing", "is_busy")
    ]


@functools.cache
def folder():
    """Where the stand-in's libraries are, which are built on first use."""
    sources = [*sorted(HERE.rglob("*.cpp")), *sorted(HERE.rglob("*.h")), ROOT / "csrc/kernels.cu"]
    built = cache_folder() / f"stand-in-{digest(b''.join(map(Path.read_bytes, sources)))}"
    toolkit = [f"-isystem{each}" for each in TOOLKIT.include_dirs]
    home = Path(torch.__file__).parent
    c10 = ["-std=c++20", f"-isystem{home / 'include'}", home / "lib/libc10.so"]
    libraries = {
        "libstand_in.so": [HERE / "runtime.cpp", HERE / "cublas.cpp", *toolkit],
        "libtorch_cuda.so": [HERE / "frameworks.cpp", f"-isystem{jax.ffi.include_dir()}", *c10],
        "libtwins.so": [
            HERE / "emulation/twins.cpp",
            f"-I{HERE / 'emulation'}",
            f"-I{cwrap.get_include()}",
            "-pthread",
        ],
    }
    with locked(built):
        for name, arguments in libraries.items():
            if not (built / name).exists():
                flags = ["-std=c++17", "-O1", "-shared", "-fPIC", f"-Wl,-soname,{name}"]
                more = [built / "libstand_in.so"] if name == "libtwins.so" else []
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
    return ctypes.CDLL(folder() / "libtorch_cuda.so")


def load(declaration, target="cpython"):
    """The module of a declaration file, linked to the stand-in and renamed, so that it can stand beside the real one."""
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
    """What the runtime was asked to do since the last call of this."""
    lines = runtime().take_records().decode().splitlines()
    return [types.SimpleNamespace(**json.loads(line)) for line in lines]


def outline():
    """Each record in short: what, on which device, and on which stream."""
    return [(each.what, each.device, getattr(each, "stream", None)) for each in records()]


def current_device():
    device = ctypes.c_int()
    runtime().cudaGetDevice(ctypes.byref(device))
    return device.value


@contextlib.contextmanager
def changed(**values):
    settings = Settings.in_dll(runtime(), "settings")
    before = {name: getattr(settings, name) for name in values}
    try:
        for name, value in values.items():
            setattr(settings, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(settings, name, value)
