"""What differs between operating systems in compiling and linking a module."""

from __future__ import annotations

import os
import re
import sys
import sysconfig
from pathlib import Path

from cwrap.toolchain.environment import flags_from


class Platform:
    """As Linux has it, and the systems like it."""

    has_late_symbols = True  # a module links even if one is missing
    can_precompile = sys.platform == "linux"  # precompiled.py needs a linker that can trim an ELF object file
    suffix = ".so"
    has_libc = True  # and libm, under those names
    library_patterns: tuple[str, ...] = ("lib{}.so", "lib{}.a")

    def python_headers(self) -> list[str]:
        paths = sysconfig.get_paths()
        return [paths["include"], paths["platinclude"]]

    def compile_flags(self) -> list[str]:
        return ["-fPIC", "-fvisibility=hidden", "-fno-plt"]

    def module_flags(self) -> list[str]:
        return ["-shared", "-Wl,-Bsymbolic"]  # its own symbols must not give way to the process's, such as libm's

    def search_flags(self, folder: Path) -> list[str]:
        return [f"-L{folder}", "-Xlinker", "-rpath", "-Xlinker", str(folder)]

    def last_link_flags(self, abi3: bool) -> list[str]:
        return []

    def strict_link_flags(self) -> list[str]:
        """With these, the linker names each missing symbol."""
        return ["-Wl,--no-undefined"]


class MacOS(Platform):
    library_patterns = ("lib{}.tbd", "lib{}.dylib", "lib{}.a")
    oldest = "10.13"  # whose C++ library has what C++17 needs

    def _target_flags(self) -> list[str]:
        """As setuptools has them: the variables, or else what Python itself was built for."""
        architectures = flags_from("ARCHFLAGS")
        if "ARCHFLAGS" not in os.environ:
            names = re.findall(r"-arch\s+(\S+)", sysconfig.get_config_var("CFLAGS") or "")
            architectures = [word for name in dict.fromkeys(names) for word in ("-arch", name)]
        own = str(sysconfig.get_config_var("MACOSX_DEPLOYMENT_TARGET") or self.oldest)
        default = max(own, self.oldest, key=lambda version: [int(part) for part in version.split(".")])
        return [*architectures, f"-mmacosx-version-min={os.environ.get('MACOSX_DEPLOYMENT_TARGET') or default}"]

    def compile_flags(self) -> list[str]:
        return ["-fPIC", "-fvisibility=hidden", *self._target_flags()]

    def module_flags(self) -> list[str]:
        return ["-bundle", "-undefined", "dynamic_lookup", "-Wl,-headerpad_max_install_names", *self._target_flags()]

    def strict_link_flags(self) -> list[str]:
        return ["-Wl,-undefined,error"]


class Windows(Platform):
    """With MinGW's GCC, or a Clang for MinGW."""

    suffix = ".pyd"
    has_late_symbols = has_libc = False
    library_patterns = ("lib{}.dll.a", "lib{}.a", "{}.lib")

    def compile_flags(self) -> list[str]:
        free_threaded = ["-DPy_GIL_DISABLED=1"] if sysconfig.get_config_var("Py_GIL_DISABLED") else []
        return ["-DMS_WIN64=", *free_threaded]  # pyconfig.h there knows neither

    def module_flags(self) -> list[str]:
        return ["-shared", "-static", "-Wl,-Bdynamic"]  # the compiler's own DLLs are on no user's path

    def search_flags(self, folder: Path) -> list[str]:
        return [f"-L{folder}"]

    def last_link_flags(self, abi3: bool) -> list[str]:
        version = (
            "3" if abi3 else f"3{sys.version_info.minor}{'t' if sysconfig.get_config_var('Py_GIL_DISABLED') else ''}"
        )
        return [str(Path(sys.base_prefix, "libs", f"python{version}.lib")), "-Wl,-Bstatic"]

    def strict_link_flags(self) -> list[str]:
        return []


current: Platform = {"darwin": MacOS, "win32": Windows}.get(sys.platform, Platform)()


def for_one_architecture(command: list[str]) -> list[str]:
    """Apple's compiler will not preprocess for several."""
    extra = [position for position, word in enumerate(command) if word == "-arch"][1:]
    return [word for position, word in enumerate(command) if position not in extra and position - 1 not in extra]
