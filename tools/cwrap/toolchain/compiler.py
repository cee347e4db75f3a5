"""Command lines for GCC and Clang."""

from __future__ import annotations

import dataclasses
import re
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.pipeline.output import BuildSettings
from cwrap.toolchain import platforms
from cwrap.toolchain.cuda import Toolkit
from cwrap.toolchain.environment import INCLUDE_FOLDER, compiler_command, flags_from, is_clang, is_zig
from cwrap.toolchain.running import joined_flags

_COMMON = ["-DNDEBUG", "-pipe"]
_KERNELS = ["-O3"]
# Wrappers run about as fast at -O1 as at -O2, and compile in two thirds of the time.
_WRAPPERS = ["-O1", "-foptimize-sibling-calls"]
_FAST_MATH = {"-Ofast", "-ffast-math", "-funsafe-math-optimizations", "-ffp-model=fast"}
_ASSUMES_FINITE = {"-ffinite-math-only", "-fno-honor-nans", "-fno-honor-infinities"}
_OLD_STANDARD = re.compile(r"-std=\w+\+\+(?:98|03|0x|11|1y|14)")
_OPENMP_LIBRARY = re.compile(r"-fopenmp|(?:-l|lib)[gi]?omp")
_SYSTEM_LIBRARIES = ("m", "c")
ABI3_PYTHON = (3, 11)  # the oldest that an abi3 module serves


def _has_own_unwinder() -> bool:
    """See the end of python/threads/shutdown.h."""
    return sys.platform == "linux" and is_zig(compiler_command("CXX"))


def for_language(flags: list[str], is_c: bool) -> list[str]:
    return [flag for flag in flags if not flag.startswith("-std=") or ("++" in flag) != is_c]


def for_wrappers(flags: list[str], hold_kernels: bool) -> list[str]:
    """Undoes what would break the runtime, or let a check pass a NaN."""
    kept = [
        flag for flag in for_language(flags, False) if not _OLD_STANDARD.fullmatch(flag) and flag != "-fno-exceptions"
    ]
    if _FAST_MATH.isdisjoint(flags) and _ASSUMES_FINITE.isdisjoint(flags):
        return kept
    if not hold_kernels:
        return [*kept, "-fno-fast-math", "-fno-finite-math-only"]
    is_fast = not {"-Ofast", "-ffast-math"}.isdisjoint(flags) and "-fno-fast-math" not in flags
    return [*kept, "-fno-finite-math-only", *(["-D__FAST_MATH__"] if is_fast else [])]


def for_linking(flags: list[str]) -> list[str]:
    """Without those that link in code which makes the whole process flush subnormal numbers to zero."""
    return [flag for flag in flags if flag not in _FAST_MATH]


def openmp_flags(compile_flags: list[str], link_flags: list[str]) -> list[str]:
    """What compiling with OpenMP needs of the link."""
    if any(map(_OPENMP_LIBRARY.search, link_flags)):
        return []
    return list(dict.fromkeys(flag for flag in compile_flags if flag.partition("=")[0] == "-fopenmp"))


def flags_of_sources(settings: BuildSettings) -> list[str]:
    return [flag for flags in settings.source_args.values() for flag in flags]


def in_link_order(settings: BuildSettings) -> list[Path]:
    """The linker keeps the first copy of an inline function, which must not be one that needs a special processor."""
    return sorted(settings.sources, key=lambda source: source in settings.source_args)


class Compiler:
    def __init__(
        self, settings: BuildSettings, abi3: bool, wrappers_hold_kernels: bool, toolkit: Toolkit | None
    ) -> None:
        if abi3 and sysconfig.get_config_var("Py_GIL_DISABLED"):
            raise Error("free-threaded Python has no stable ABI", hint="build without abi3")
        self.settings, self.abi3 = settings, abi3
        self.wrappers_hold_kernels = wrappers_hold_kernels
        self.toolkit = toolkit

    def chosen_flags(self, is_c: bool = False) -> list[str]:
        """The user's own flags for the compiler."""
        return [
            *flags_from("CPPFLAGS"),
            *flags_from("CFLAGS"),
            *([] if is_c else flags_from("CXXFLAGS")),
            *self.settings.compile_args,
        ]

    @property
    def optimises_when_linking(self) -> bool:
        """Its object files then hold the compiler's own form of the code, whose symbols cannot be read."""
        flags = [*compiler_command("CXX"), *self.chosen_flags(), *flags_of_sources(self.settings)]
        return any(flag.startswith("-flto") for flag in flags)

    def keeping_flags(self) -> list[str]:
        """With these, C++ keeps each variable and function, though nothing uses it."""
        return ["-O0", "-femit-all-decls" if is_clang(compiler_command("CXX")) else "-fkeep-inline-functions"]

    def macros_in_flags(self) -> list[str]:
        return [flag[2:] for flag in joined_flags(self.chosen_flags(), ["-D"]) if flag.startswith("-D")]

    def compile(self, source: Path, is_wrapper: bool, last_flags: Sequence[str] = ()) -> list[str]:
        """The command, less its outputs. The user's flags come last, and so win."""
        is_c, settings = source.suffix == ".c", self.settings
        own = settings.source_args.get(source, [])
        if self.toolkit and source.suffix == ".cu":
            cuda = settings.cuda._replace(args=(*settings.cuda.args, *own))
            return self.toolkit.compile(source, dataclasses.replace(settings, cuda=cuda), self.chosen_flags())
        folders = dict.fromkeys([*settings.include_dirs, INCLUDE_FOLDER, *platforms.current.python_headers()])
        chosen = self.chosen_flags(is_c)
        return [
            *compiler_command("CC" if is_c else "CXX"),
            *([] if is_c else ["-std=gnu++17"]),
            *_COMMON,
            *platforms.current.compile_flags(),
            *(["-DCWRAP_HAS_OWN_UNWINDER"] if is_wrapper and _has_own_unwinder() else []),
            *(_WRAPPERS if is_wrapper and not self.wrappers_hold_kernels else _KERNELS),
            *(f"-I{folder}" for folder in folders),
            *(["-DPy_LIMITED_API=0x{:02X}{:02X}0000".format(*ABI3_PYTHON)] if self.abi3 else []),
            *(f"-D{define}" for define in settings.defines),
            *(for_wrappers(chosen, self.wrappers_hold_kernels) if is_wrapper else for_language(chosen, is_c)),
            *own,
            *last_flags,
            "-c",
            str(source),
        ]

    def command_for_wrappers(self) -> list[str]:
        """The compiler and the flags that wrappers get, with no input or output."""
        return self.compile(Path("wrappers.cpp"), is_wrapper=True)[:-2]

    def link(self, objects: list[Path]) -> list[str]:
        settings, compiler = self.settings, compiler_command("CXX")
        # Whichever library comes first supplies a name, so the system's go last.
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
        flags += openmp_flags([*self.chosen_flags(), *flags_of_sources(settings)], flags)
        return [
            *compiler,
            *platforms.current.module_flags(),
            *(["-Wl,--wrap,__gxx_personality_v0"] if _has_own_unwinder() else []),
            *([] if is_zig(compiler) else ["-Wl,-t"]),  # names the files that it reads
            *for_linking(flags),
            *platforms.current.last_link_flags(self.abi3),
        ]
