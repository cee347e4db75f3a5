"""What a build takes from this machine: compilers, their flags and the Python ABI."""

from __future__ import annotations

import importlib.util
import itertools
import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.toolchain.running import run_tool
from cwrap.version import VERSION

PACKAGE_FOLDER = Path(__file__).parents[1]
INCLUDE_FOLDER = PACKAGE_FOLDER / "include"
CMAKE_FOLDER = PACKAGE_FOLDER / "cmake"
# The environment variables that can change the outcome of a build.
VARIABLES = (
    *("CC", "CXX", "CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS", "PKG_CONFIG", "PKG_CONFIG_PATH"),
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"),
    *("ARCHFLAGS", "MACOSX_DEPLOYMENT_TARGET", "SDKROOT"),
    *("CUDACXX", "CUDA_HOME", "CUDAFLAGS", "CUDAARCHS", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"),
)
_USUAL_NAMES = {"CC": ("cc", "gcc", "clang"), "CXX": ("c++", "g++", "clang++")}


def flags_from(variable: str) -> list[str]:
    """Splits an environment variable into words, as a shell would. On Windows, a backslash is no escape."""
    try:
        text = os.environ.get(variable, "")
        return shlex.split(text.replace("\\", "\\\\") if os.sep == "\\" else text)
    except ValueError as error:
        raise Error(f"cannot read the variable {variable}: {error}") from None


def _compiler_that_built_python(variable: str) -> list[str]:
    """The compiler that built Python, with any launcher such as ccache, and without its flags."""
    words = shlex.split(sysconfig.get_config_var(variable) or "")
    return list(itertools.takewhile(lambda word: not word.startswith("-"), words))


def _candidates(variable: str) -> Iterator[list[str]]:
    """Yields the commands that may serve as the compiler for CC or CXX, best first. Some may not be installed."""
    if chosen := flags_from(variable):
        yield chosen
        return
    pythons = _compiler_that_built_python(variable)
    if all(map(shutil.which, pythons)):
        yield pythons
    yield pythons[-1:]  # without its launcher, which may not be installed here
    for name in _USUAL_NAMES[variable]:
        yield [name]
    if importlib.util.find_spec("ziglang"):
        yield [sys.executable, "-m", "ziglang", _USUAL_NAMES[variable][0]]


def is_zig(command: list[str]) -> bool:
    return "ziglang" in command or Path(command[0]).stem == "zig"


def is_clang(command: list[str]) -> bool:
    return "clang" in run_tool([*command, "--version"]).out


def compiler_command(variable: str) -> list[str]:
    """Finds the compiler for `variable`, which is CC or CXX.

    If the variable is unset, this is the compiler that built Python, or else one on the path, or else Zig.
    """
    for command in _candidates(variable):
        if command and Path(command[0]).stem.lower() in ("cl", "clang-cl"):
            hint = (
                "use MinGW, Clang or the extra cwrap-codegen[compiler]; or build through CMake, with cwrap_add_module"
            )
            raise Error(f"cwrap cannot drive '{command[0]}', which takes MSVC's options", hint=hint)
        if command and shutil.which(command[0]):
            return command
    language = "C" if variable == "CC" else "C++"
    if chosen := flags_from(variable):
        raise Error(
            f"the {language} compiler '{chosen[0]}' was not found", hint=f"it is named by the variable {variable}"
        )
    raise Error(
        f"no {language} compiler was found",
        hint=f"install g++, clang++ or the extra cwrap-codegen[compiler], or set {variable}",
    )


def nvidia_wheel_folders() -> list[Path]:
    """The folders in which NVIDIA's wheels have put `bin`, `include` and `lib`, with the newest CUDA first."""
    homes = [Path(entry, "nvidia") for entry in sys.path if os.path.isdir(os.path.join(entry, "nvidia"))]
    return [folder for home in homes for folder in sorted(home.glob("cu[0-9][0-9]"), reverse=True)]


def nvcc_command() -> list[str] | None:
    """Finds nvcc: the one that CUDACXX names, or else that of CUDA_HOME, of the path, or of NVIDIA's wheels."""
    if chosen := flags_from("CUDACXX"):
        return chosen if shutil.which(chosen[0]) else None
    home = os.environ.get("CUDA_HOME")
    candidates = [*([f"{home}/bin/nvcc"] if home else []), "nvcc"]
    candidates += [str(folder / "bin" / "nvcc") for folder in nvidia_wheel_folders()]
    found = next(filter(None, map(shutil.which, candidates)), None)
    return [found] if found else None


def module_suffix(abi3: bool) -> str:
    """The end of an extension module's file name, such as `.cpython-311-x86_64-linux-gnu.so`."""
    return (".pyd" if sys.platform == "win32" else ".abi3.so") if abi3 else EXTENSION_SUFFIXES[0]


def remove_other_abi(module: Path) -> None:
    """Deletes the abi3 twin of a module, or the ordinary twin of an abi3 one. Python might import the stale file."""
    stem = module.name.partition(".")[0]
    is_abi3 = module.name == stem + module_suffix(True)
    module.with_name(stem + module_suffix(not is_abi3)).unlink(missing_ok=True)


def describe_compilers() -> list[str]:
    """Identifies the installed compilers by path, size and time, so that an upgrade of one is noticed."""
    found: list[str | None] = []
    for variable in ("CC", "CXX"):
        installed = (command for command in _candidates(variable) if command and shutil.which(command[0]))
        found += map(shutil.which, next(installed, [])[:2])  # the first word may be a launcher such as ccache
    found += map(shutil.which, (nvcc_command() or [])[:1])
    return [f"{path} {os.stat(path).st_size} {os.stat(path).st_mtime_ns}" for path in found if path]


def describe() -> list[str]:
    """Describes everything apart from files that can change a build. It is part of the recipe in a stamp."""
    variables = [os.environ.get(name, "") for name in VARIABLES]
    return [f"{VERSION} {INCLUDE_FOLDER}", sys.version, module_suffix(False), *describe_compilers(), *variables]
