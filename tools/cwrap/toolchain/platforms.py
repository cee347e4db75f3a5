"""What differs between operating systems in compiling and linking a module."""

from __future__ import annotations

import os
import re
import sys
import sysconfig
from pathlib import Path

from cwrap.toolchain.environment import flags_from


class Platform:
    """The flags for Linux and systems like it. Other systems override what differs, and `current` is this one."""

    links_with_missing_symbols = True  # so only loading a module shows that one is missing
    can_precompile = sys.platform == "linux"  # precompiled.py needs a linker that can trim an ELF object file
    suffix = ".so"
    has_libc = True  # whether -lc and -lm name libraries
    library_patterns: tuple[str, ...] = ("lib{}.so", "lib{}.a")

    def python_headers(self) -> list[str]:
        paths = sysconfig.get_paths()
        return [paths["include"], paths["platinclude"]]

    def compile_flags(self) -> list[str]:
        return ["-fPIC", "-fvisibility=hidden", "-fno-plt"]

    def module_flags(self) -> list[str]:
        """The flags that make the linker write an extension module."""
        # Without -Bsymbolic, a function of the process, such as libm's `gamma`, would replace the module's own.
        return ["-shared", "-Wl,-Bsymbolic"]

    def search_flags(self, folder: Path) -> list[str]:
        """The flags that make the linker look for libraries in a folder, and the loader too where that is possible."""
        return [f"-L{folder}", "-Xlinker", "-rpath", "-Xlinker", str(folder)]

    def last_link_flags(self, abi3: bool) -> list[str]:
        """What must follow the user's libraries in the link."""
        return []

    def strict_link_flags(self) -> list[str]:
        """The flags that make the linker report every missing symbol."""
        return ["-Wl,--no-undefined"]


class MacOS(Platform):
    library_patterns = ("lib{}.tbd", "lib{}.dylib", "lib{}.a")
    oldest = "10.13"  # the first macOS whose C++ library has what C++17 needs

    def _target_flags(self) -> list[str]:
        """The architectures and the oldest macOS: from the environment, or else as Python was built for."""
        architectures = flags_from("ARCHFLAGS")
        if "ARCHFLAGS" not in os.environ:
            names = re.findall(r"-arch\s+(\S+)", sysconfig.get_config_var("CFLAGS") or "")
            architectures = [word for name in dict.fromkeys(names) for word in ("-arch", name)]
        pythons = str(sysconfig.get_config_var("MACOSX_DEPLOYMENT_TARGET") or self.oldest)
        default = max(pythons, self.oldest, key=lambda version: [int(part) for part in version.split(".")])
        return [*architectures, f"-mmacosx-version-min={os.environ.get('MACOSX_DEPLOYMENT_TARGET') or default}"]

    def compile_flags(self) -> list[str]:
        return ["-fPIC", "-fvisibility=hidden", *self._target_flags()]

    def module_flags(self) -> list[str]:
        return ["-bundle", "-undefined", "dynamic_lookup", "-Wl,-headerpad_max_install_names", *self._target_flags()]

    def strict_link_flags(self) -> list[str]:
        return ["-Wl,-undefined,error"]


class Windows(Platform):
    """Windows, with MinGW's GCC or a Clang for MinGW."""

    suffix = ".pyd"
    links_with_missing_symbols = has_libc = False
    library_patterns = ("lib{}.dll.a", "lib{}.a", "{}.lib")

    def compile_flags(self) -> list[str]:
        free_threaded = ["-DPy_GIL_DISABLED=1"] if sysconfig.get_config_var("Py_GIL_DISABLED") else []
        return ["-DMS_WIN64=", *free_threaded]  # Windows' pyconfig.h defines neither for MinGW

    def module_flags(self) -> list[str]:
        # The compiler's own libraries are linked statically, since their DLLs are on no user's path.
        return ["-shared", "-static", "-Wl,-Bdynamic"]

    def search_flags(self, folder: Path) -> list[str]:
        return [f"-L{folder}"]

    def last_link_flags(self, abi3: bool) -> list[str]:
        threading = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
        version = "3" if abi3 else f"3{sys.version_info.minor}{threading}"
        return [str(Path(sys.base_prefix, "libs", f"python{version}.lib")), "-Wl,-Bstatic"]

    def strict_link_flags(self) -> list[str]:
        return []


current: Platform = {"darwin": MacOS, "win32": Windows}.get(sys.platform, Platform)()


def for_one_architecture(command: list[str]) -> list[str]:
    """Drops every `-arch` but the first, since Apple's compiler will not preprocess for several at once."""
    extra = [position for position, word in enumerate(command) if word == "-arch"][1:]
    return [word for position, word in enumerate(command) if position not in extra and position - 1 not in extra]
