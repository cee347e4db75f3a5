"""Command lines for GCC and Clang."""

from __future__ import annotations

import sys
import sysconfig
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.pipeline.output import BuildSettings
from cwrap.toolchain.environment import INCLUDE_FOLDER, compiler_command, flags_from

_COMMON = ["-fPIC", "-fvisibility=hidden", "-DNDEBUG", "-pipe"]
_KERNELS = ["-O3"]
# Wrappers run about as fast at -O1 as at -O2, and compile in two thirds of the time.
_WRAPPERS = ["-O1", "-foptimize-sibling-calls"]
_LINUX = sys.platform != "darwin"
ABI3_PYTHON = (3, 11)  # the oldest that an abi3 module serves


class Compiler:
    def __init__(self, settings: BuildSettings, abi3: bool, wrappers_hold_kernels: bool) -> None:
        if abi3 and sysconfig.get_config_var("Py_GIL_DISABLED"):
            raise Error("free-threaded Python has no stable ABI", hint="build without abi3")
        self.settings, self.abi3 = settings, abi3
        self.wrapper_flags = _KERNELS if wrappers_hold_kernels else _WRAPPERS

    def compile(self, source: Path, is_wrapper: bool) -> list[str]:
        """The command, less its outputs. The user's flags come last, and so win."""
        is_c, settings = source.suffix == ".c", self.settings
        paths = sysconfig.get_paths()
        folders = dict.fromkeys([*settings.include_dirs, INCLUDE_FOLDER, paths["include"], paths["platinclude"]])
        chosen = [
            *flags_from("CPPFLAGS"),
            *flags_from("CFLAGS"),
            *([] if is_c else flags_from("CXXFLAGS")),
            *settings.compile_args,
        ]
        return [
            *compiler_command("CC" if is_c else "CXX"),
            *([] if is_c else ["-std=gnu++17"]),
            *_COMMON,
            *(["-fno-plt"] if _LINUX else []),
            *(self.wrapper_flags if is_wrapper else _KERNELS),
            *(f"-I{folder}" for folder in folders),
            *(["-DPy_LIMITED_API=0x{:02X}{:02X}0000".format(*ABI3_PYTHON)] if self.abi3 else []),
            *(f"-D{define}" for define in settings.defines),
            *(flag for flag in chosen if not flag.startswith("-std=") or ("++" in flag) != is_c),
            "-c",
            str(source),
        ]

    def link(self, objects: list[Path]) -> list[str]:
        settings = self.settings
        return [
            *compiler_command("CXX"),
            *(["-shared"] if _LINUX else ["-bundle", "-undefined", "dynamic_lookup"]),
            *(flag for flag in (*flags_from("CFLAGS"), *flags_from("CXXFLAGS")) if not flag.startswith("-std=")),
            *flags_from("LDFLAGS"),
            *map(str, objects),
            *(
                flag
                for folder in settings.library_dirs
                for flag in (f"-L{folder}", "-Xlinker", "-rpath", "-Xlinker", str(folder))
            ),
            *(f"-l{library}" for library in settings.libraries),
            *settings.link_args,
        ]

    def linked_files(self) -> list[Path]:
        """The user's archives and objects, whose content ends up in the module."""
        settings = self.settings
        archives = [folder / f"lib{name}.a" for folder in settings.library_dirs for name in settings.libraries]
        return [path for path in (*archives, *map(Path, settings.link_args)) if path.is_file()]
