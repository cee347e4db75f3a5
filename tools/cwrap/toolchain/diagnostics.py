"""Turns what a compiler, a linker or the loader says into one clear error."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.pipeline.output import BuildSettings

_NO_HEADER = re.compile(r"^(.+?:\d+):\d+: fatal error: '?([^':\n]+)'?(?:: No such file| file not found)", re.MULTILINE)
_NO_LIBRARY = re.compile(r"(?:cannot find|unable to find library|library not found for) -l([^\s:]+)")
_NO_SYMBOL = re.compile(r"undefined symbol: ([^\s,]+)")
_NO_SHARED_LIBRARY = re.compile(r"(\S+): cannot open shared object file")
_HOST_SUPPLIES_SYMBOLS = re.compile(r"--allow-shlib-undefined|--unresolved-symbols=ignore|dynamic_lookup")
_SANITIZER = re.compile(r"__(?:[a-z]+san|sanitizer)_")
_TRY_LOADING = """
import sys, _ctypes
try: _ctypes.dlsym(_ctypes.dlopen(sys.argv[1], 2), sys.argv[2])
except OSError as error: print(error)
"""


def failure(what: str, output: str, settings: BuildSettings) -> Error:
    if match := _NO_HEADER.search(output):
        if match[2] == "Python.h":
            return Error("Python's headers were not found", hint="install them; on Debian, the package python3-dev")
        hint = "install the library's development package, or add its folder to `include_dirs`"
        return Error(f"the header '{match[2]}' was not found (included at {match[1]})", hint=hint)
    if match := _NO_LIBRARY.search(output):
        at = next((getattr(name, "at", None) for name in settings.libraries if name == match[1]), None)
        hint = "install its development package, or add its folder to `library_dirs`"
        return Error(f"the library '{match[1]}' was not found", at, hint)
    return Error(f"{what} failed:\n{output.rstrip()}")


def check_symbols(module: Path, name: str, settings: BuildSettings) -> None:
    """A shared library links even if a symbol is missing, so load it once, in another process."""
    if any(_HOST_SUPPLIES_SYMBOLS.search(flag) for flag in settings.link_args):
        return
    entry = f"PyInit_{name.rpartition('.')[2]}"
    command = [sys.executable, "-I", "-S", "-c", _TRY_LOADING, str(module), entry]
    output = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
    if match := _NO_SHARED_LIBRARY.search(output):
        raise Error(
            f"the module {name} needs '{match[1]}', which the loader cannot find",
            hint="add its folder to `library_dirs`",
        )
    if (match := _NO_SYMBOL.search(output)) and not _SANITIZER.match(match[1]):
        symbol, hint = match[1], "add its file to `sources`, or its library to `libraries`"
        if symbol == entry:
            hint = "with the pybind11 target, one of `sources` has the PYBIND11_MODULE that calls cwrap_bind_<module>"
        elif symbol.startswith("_Z") and shutil.which("c++filt"):
            symbol = subprocess.run(["c++filt", symbol], capture_output=True, text=True).stdout.strip()
            hint += '; if C defines it, declare it inside extern "C"'
        raise Error(f"the module {name} uses the symbol '{symbol}', which nothing defines", hint=hint)
