"""How each tool builds a module, with the flags of its own release build.

A recipe takes a source and the compiled kernels, and gives the commands that make `product(source, folder)`.
Every tool links the same object file, so none can inline a kernel or gain from compiling it differently.
"""

import importlib.resources
import importlib.util
import os
import platform
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]
Recipe = Callable[[Path, Path, Path], list[Command]]

SOURCES = Path(__file__).parent / "sources"
CC = shlex.split(os.environ.get("CC") or "gcc")
CXX = shlex.split(os.environ.get("CXX") or "g++")
# cwrap builds with these, so every peer gets them too.
COMMON = ["-fPIC", "-fvisibility=hidden", "-fno-plt", "-DNDEBUG", "-pipe", f"-I{sysconfig.get_path('include')}"]


def product(source: Path, folder: Path) -> Path:
    return folder / f"{source.stem}{sysconfig.get_config_var('EXT_SUFFIX')}"


def import_functions(path: Path) -> dict[str, Any]:
    spec = importlib.util.spec_from_file_location(path.name.partition(".")[0], path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return vars(module)


def compile_kernels(source: Path, folder: Path) -> Path:
    kernels = folder / f"{source.stem}.o"
    subprocess.run([*CC, *COMMON, "-O2", "-c", source, "-o", kernels], check=True)
    return kernels


def _package(name: str) -> Path:
    return Path(str(importlib.resources.files(name)))


def _numpy_flags() -> list[str]:
    return [f"-I{_package('numpy') / '_core/include'}", "-DNPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION"]


def _module(compiler: Command, source: Path, folder: Path, *linked: str | Path) -> Command:
    return [*compiler, *COMMON, "-shared", source, *linked, "-o", product(source, folder)]


def numpy_extension(source: Path, folder: Path) -> Command:
    return _module([*CC, "-O3", *_numpy_flags()], source, folder)


def floor(source: Path, kernels: Path, folder: Path) -> list[Command]:
    return [_module([*CC, "-O2", "-fno-stack-protector", f"-I{SOURCES}", *_numpy_flags()], source, folder, kernels)]


def cwrap(source: Path, kernels: Path, folder: Path) -> list[Command]:
    """Starts from an empty cache, and without the caller's flags, which no peer would see."""
    variables = {
        "CWRAP_CACHE_DIR": tempfile.mkdtemp(dir=folder),
        "CC": shlex.join(CC),
        "CXX": shlex.join(CXX),
        "LDFLAGS": shlex.quote(str(kernels)),
        **dict.fromkeys(["CPPFLAGS", "CFLAGS", "CXXFLAGS"], ""),
    }
    settings = [f"{name}={value}" for name, value in variables.items()]
    return [["env", *settings, sys.executable, "-m", "cwrap", "build", source, "-o", folder]]


def nanobind(source: Path, kernels: Path, folder: Path) -> list[Command]:
    """Follows CMake's nanobind_add_module. A project compiles the library once, so that is done here, unmeasured."""
    root = _package("nanobind")
    compiler = [*CXX, "-std=c++17", "-ffunction-sections", "-fdata-sections", f"-I{root / 'include'}"]
    library = folder / "libnanobind.o"
    if not library.exists():
        flags = ["-O3", "-DNB_BUILD", "-DNB_COMPACT_ASSERTIONS", "-fno-strict-aliasing"]
        flags += [f"-I{root / 'ext/robin_map/include'}"]
        flags += ["-mtls-dialect=gnu2"] if platform.machine() == "x86_64" else []
        subprocess.run([*compiler, *COMMON, *flags, "-c", root / "src/nb_combined.cpp", "-o", library], check=True)
    return [_module([*compiler, "-Os", "-fno-stack-protector"], source, folder, library, kernels, "-Wl,--gc-sections")]


def pybind11(source: Path, kernels: Path, folder: Path) -> list[Command]:
    """Follows CMake's pybind11_add_module."""
    flags = ["-std=c++17", "-O3", "-flto=auto", "-fno-fat-lto-objects", f"-I{_package('pybind11') / 'include'}"]
    return [_module([*CXX, *flags], source, folder, kernels)]


def cython(source: Path, kernels: Path, folder: Path) -> list[Command]:
    """Compiles as setuptools does under a default CPython, less -g, with the directives that make calls cheap."""
    directives = "language_level=3,binding=False,boundscheck=False,wraparound=False,initializedcheck=False"
    translated = folder / f"{source.stem}.c"
    return [
        [sys.executable, "-m", "cython", "--force", "-X", directives, source, "-o", translated],
        _module([*CC, "-O3", "-fwrapv", f"-I{source.parent}", *_numpy_flags()], translated, folder, kernels),
    ]


def tvm_ffi(source: Path, kernels: Path, folder: Path) -> list[Command]:
    """Follows tvm_ffi.cpp.build."""
    from tvm_ffi import libinfo  # not at the top: only one suite needs it, and it imports PyTorch

    flags = ["-std=c++20", "-O2", *(f"-I{path}" for path in libinfo.include_paths())]
    return [_module([*CXX, *flags], source, folder, kernels, libinfo.find_libtvm_ffi())]
