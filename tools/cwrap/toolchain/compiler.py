"""Puts together the command lines for GCC and Clang, from cwrap's defaults, the environment and the declaration."""

from __future__ import annotations

import dataclasses
import re
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from cwrap.model.build_settings import BuildSettings
from cwrap.model.errors import Error
from cwrap.toolchain import platforms
from cwrap.toolchain.cuda import Toolkit
from cwrap.toolchain.environment import INCLUDE_FOLDER, compiler_command, flags_from, is_clang, is_zig
from cwrap.toolchain.running import joined_flags

_COMMON_FLAGS = ["-DNDEBUG", "-pipe"]
_KERNEL_OPTIMISATION = ["-O3"]
# Wrappers run about as fast at -O1 as at -O2, and compile in two thirds of the time.
_WRAPPER_OPTIMISATION = ["-O1", "-foptimize-sibling-calls"]
_FAST_MATH = {"-Ofast", "-ffast-math", "-funsafe-math-optimizations", "-ffp-model=fast"}
_ASSUMES_FINITE = {"-ffinite-math-only", "-fno-honor-nans", "-fno-honor-infinities"}
_OLD_STANDARD = re.compile(r"-std=\w+\+\+(?:98|03|0x|11|1y|14)")
_OPENMP_LIBRARY = re.compile(r"-fopenmp|(?:-l|lib)[gi]?omp")
_SYSTEM_LIBRARIES = ("m", "c")
ABI3_PYTHON = (3, 11)  # the oldest Python that can import an abi3 module


def _has_own_unwinder() -> bool:
    """Whether the module gets its own copy of the C++ unwinder, as with Zig. See python/threads/shutdown.h."""
    return sys.platform == "linux" and is_zig(compiler_command("CXX"))


def for_language(flags: list[str], is_c: bool) -> list[str]:
    """Drops any `-std=` that is meant for the other language, since one list of flags serves both C and C++."""
    return [flag for flag in flags if not flag.startswith("-std=") or ("++" in flag) != is_c]


def for_wrappers(flags: list[str], hold_kernels: bool) -> list[str]:
    """Adapts the user's flags for a file of wrappers, which needs C++17, exceptions and working checks for NaN.

    `hold_kernels` says that the file also has the user's kernels, from `code` or a header.
    """
    kept = [
        flag for flag in for_language(flags, False) if not _OLD_STANDARD.fullmatch(flag) and flag != "-fno-exceptions"
    ]
    if _FAST_MATH.isdisjoint(flags) and _ASSUMES_FINITE.isdisjoint(flags):
        return kept
    # Fast math assumes that there is no NaN, and would delete the checks for one.
    if not hold_kernels:
        return [*kept, "-fno-fast-math", "-fno-finite-math-only"]
    # Kernels keep the rest of fast math. -fno-finite-math-only removes the macro that they may test, so restore it.
    is_fast = not {"-Ofast", "-ffast-math"}.isdisjoint(flags) and "-fno-fast-math" not in flags
    return [*kept, "-fno-finite-math-only", *(["-D__FAST_MATH__"] if is_fast else [])]


def for_linking(flags: list[str]) -> list[str]:
    """Drops the fast-math flags. In a link they add code that makes the whole process flush subnormals to zero."""
    return [flag for flag in flags if flag not in _FAST_MATH]


def openmp_flags(compile_flags: list[str], link_flags: list[str]) -> list[str]:
    """Returns the flags that the link needs for code compiled with OpenMP, unless it names an OpenMP library."""
    if any(map(_OPENMP_LIBRARY.search, link_flags)):
        return []
    return list(dict.fromkeys(flag for flag in compile_flags if flag.partition("=")[0] == "-fopenmp"))


def flags_of_sources(settings: BuildSettings) -> list[str]:
    """All the flags that were given to single sources."""
    return [flag for flags in settings.source_args.values() for flag in flags]


def in_link_order(settings: BuildSettings) -> list[Path]:
    """Returns the sources, with those that have flags of their own last.

    The linker keeps the first copy of an inline function. That must not be one compiled with a flag such as -mavx512f.
    """
    return sorted(settings.sources, key=lambda source: source in settings.source_args)


class Compiler:
    """The commands that build one module. It only writes them down; steps.py runs them.

    `wrappers_hold_kernels` says that kernels are compiled together with the wrappers, which then need full
    optimisation. `toolkit` is given if the module is built with CUDA.
    """

    def __init__(
        self, settings: BuildSettings, abi3: bool, wrappers_hold_kernels: bool, toolkit: Toolkit | None
    ) -> None:
        if abi3 and sysconfig.get_config_var("Py_GIL_DISABLED"):
            raise Error("free-threaded Python has no stable ABI", hint="build without abi3")
        self.settings, self.abi3 = settings, abi3
        self.wrappers_hold_kernels = wrappers_hold_kernels
        self.toolkit = toolkit

    def users_flags(self, is_c: bool = False) -> list[str]:
        """The compiler flags from the environment and from the declaration's `compile_args`."""
        return [
            *flags_from("CPPFLAGS"),
            *flags_from("CFLAGS"),
            *([] if is_c else flags_from("CXXFLAGS")),
            *self.settings.compile_args,
        ]

    @property
    def optimises_when_linking(self) -> bool:
        """Whether link-time optimisation is on. Object files then hold the compiler's own code, and no symbols."""
        flags = [*compiler_command("CXX"), *self.users_flags(), *flags_of_sources(self.settings)]
        return any(flag.startswith("-flto") for flag in flags)

    def flags_to_keep_unused_code(self) -> list[str]:
        """Flags with which the C++ compiler emits every variable and function, even one that nothing uses."""
        return ["-O0", "-femit-all-decls" if is_clang(compiler_command("CXX")) else "-fkeep-inline-functions"]

    def macros_in_flags(self) -> list[str]:
        """The macros that the user's flags define with -D, such as `N=3`."""
        return [flag[2:] for flag in joined_flags(self.users_flags(), ["-D"]) if flag.startswith("-D")]

    def compile(self, source: Path, is_wrapper: bool, last_flags: Sequence[str] = ()) -> list[str]:
        """The command that compiles one source, without `-o`. The user's flags come after ours, and so win."""
        is_c, settings = source.suffix == ".c", self.settings
        source_args = settings.source_args.get(source, [])
        if self.toolkit and source.suffix == ".cu":
            cuda = settings.cuda._replace(args=(*settings.cuda.args, *source_args))
            return self.toolkit.compile(source, dataclasses.replace(settings, cuda=cuda), self.users_flags())
        folders = dict.fromkeys([*settings.include_dirs, INCLUDE_FOLDER, *platforms.current.python_headers()])
        if is_wrapper:
            users_flags = for_wrappers(self.users_flags(is_c), self.wrappers_hold_kernels)
        else:
            users_flags = for_language(self.users_flags(is_c), is_c)
        optimisation = _WRAPPER_OPTIMISATION if is_wrapper and not self.wrappers_hold_kernels else _KERNEL_OPTIMISATION
        if any(flag.startswith("-O") for flag in users_flags):
            optimisation = []  # it would lose anyway, and without it more modules can share a precompiled runtime
        return [
            *compiler_command("CC" if is_c else "CXX"),
            *([] if is_c else ["-std=gnu++17"]),
            *_COMMON_FLAGS,
            *platforms.current.compile_flags(),
            *(["-DCWRAP_HAS_OWN_UNWINDER"] if is_wrapper and _has_own_unwinder() else []),
            *optimisation,
            *(f"-I{folder}" for folder in folders),
            *(["-DPy_LIMITED_API=0x{:02X}{:02X}0000".format(*ABI3_PYTHON)] if self.abi3 else []),
            *(f"-D{define}" for define in settings.defines),
            *users_flags,
            *source_args,
            *last_flags,
            "-c",
            str(source),
        ]

    def command_for_wrappers(self) -> list[str]:
        """The compiler and the flags that wrappers get, with no input or output."""
        return self.compile(Path("wrappers.cpp"), is_wrapper=True)[:-2]

    def link(self, objects: list[Path]) -> list[str]:
        """The command that links the module, without `-o`."""
        settings, compiler = self.settings, compiler_command("CXX")
        # The first library that defines a symbol supplies it, so the system's libraries go after the user's.
        libraries = settings.libraries
        flags = [
            *(flag for flag in (*flags_from("CFLAGS"), *flags_from("CXXFLAGS")) if not flag.startswith("-std=")),
            *flags_from("LDFLAGS"),
            *map(str, objects),
            *(flag for folder in settings.library_dirs for flag in platforms.current.search_flags(folder)),
            *(f"-l{name}" for name in libraries if name not in _SYSTEM_LIBRARIES),
            *settings.link_args,
            *(f"-l{name}" for name in libraries if name in _SYSTEM_LIBRARIES and platforms.current.has_libc),
        ]
        flags += openmp_flags([*self.users_flags(), *flags_of_sources(settings)], flags)
        return [
            *compiler,
            *platforms.current.module_flags(),
            *(["-Wl,--wrap,__gxx_personality_v0"] if _has_own_unwinder() else []),
            *([] if is_zig(compiler) else ["-Wl,-t"]),  # makes the linker print the files that it reads
            *for_linking(flags),
            *platforms.current.last_link_flags(self.abi3),
        ]
