"""Checks a linked module for symbols that would go wrong only when it is imported.

A shared library links even if a symbol is missing. And if Python has already loaded a function of the same name, such
as libm's `gamma`, the loader takes that one in place of the user's. To find both faults during the build, `check` loads
the module once, in a process of its own.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.toolchain import object_files, platforms
from cwrap.toolchain.running import run_tool

# The loader's messages, as glibc, musl and macOS word them.
_NO_SYMBOL = re.compile(
    r"undefined symbol: ([^\s,]+)|: (\S+): symbol not found"
    r"|(?i:symbol not found)(?: in flat namespace|:) ['(]?_([^\s')]+)"
)
_NO_SHARED_LIBRARY = re.compile(
    r"(\S+): cannot open shared object file|Error loading shared library ([^\s:]+)|Library not loaded: '?([^\s']+)"
)
_UNDEFINED = re.compile(
    r"undefined reference to [`']([^'\n]+)'|undefined symbol: ([^\r\n]+)|\"_?([^\"\n]+)\", referenced"
)
_TAKEN = re.compile(r"^taken (\S+) (.+)", re.MULTILINE)
_HOST_SUPPLIES_SYMBOLS = re.compile(r"--allow-shlib-undefined|--unresolved-symbols=ignore|dynamic_lookup")
_SANITIZER = re.compile(r"__(?:[a-z]+san|sanitizer)_")
_TRY_LOADING = Path(__file__).with_name("try_loading.py")


def _output_of(command: list[str], given: str = "") -> str:
    return run_tool(command, given).both


def _replaceable_imports(module: Path) -> list[str]:
    """The module's imports that another library in the process could supply, apart from Python's own API."""
    if os.environ.get("LD_PRELOAD"):  # The user wants symbols to be replaced.
        return []
    return [name for name in object_files.unversioned_imports(module) if not name.startswith(("Py", "_Py"))]


def _matches(pattern: re.Pattern[str], output: str) -> list[str]:
    """For each match of a pattern with one group in each alternative, returns the text of the group that matched."""
    return ["".join(groups) for groups in pattern.findall(output)]


def undefined_in(output: str) -> list[str]:
    """The symbols that a linker's output calls undefined."""
    return _matches(_UNDEFINED, output)


def missing_symbols(names: Collection[str], module_name: str) -> Error:
    """Makes the error for symbols that nothing defines."""
    hint = "add its file to `sources`, or its library to `libraries`"
    if any("(" in name for name in names):
        hint += '; if C defines it, declare it inside extern "C"'
    listed = ", ".join(f"'{name}'" for name in sorted(names))
    return Error(
        f"the module {module_name} uses the symbol{'s' * (len(names) > 1)} {listed}, which nothing defines", hint=hint
    )


def _all_missing_symbols(first: str, module: Path, link_command: list[str], module_name: str) -> Error:
    """The loader names only the first missing symbol, so this links again, strictly, to report all of them."""
    if first.startswith("_Z") and shutil.which("c++filt"):
        first = _output_of(["c++filt", first]).strip()
    output = _output_of([*link_command, *platforms.current.strict_link_flags(), "-o", str(module)])
    others = [name for name in undefined_in(output) if not name.startswith(("Py", "_Py"))]
    return missing_symbols({first, *others}, module_name)


def may_be_missing(link_args: list[str]) -> bool:
    """Whether the user's flags say that the host process supplies some symbols, which turns `check` off."""
    return any(map(_HOST_SUPPLIES_SYMBOLS.search, link_args))


def check(module: Path, name: str, link_command: list[str], called: Collection[str]) -> None:
    """Raises an error if the module would not load, or would call the wrong function.

    `called` has the functions that the wrappers call directly.
    """
    entry = f"PyInit_{name.rpartition('.')[2]}"
    command = [sys.executable, "-I", "-S", str(_TRY_LOADING), str(module), entry]
    output = _output_of(command, " ".join(_replaceable_imports(module)))
    library = next(iter(_matches(_NO_SHARED_LIBRARY, output)), None)
    symbol = next(iter(_matches(_NO_SYMBOL, output)), None)
    if library and library != "libcuda.so.1":  # The GPU's driver may be missing on the machine that builds.
        message = f"the module {name} needs '{library}', which the loader cannot find"
        raise Error(message, hint="add its folder to `library_dirs`")
    if symbol:
        if symbol == entry:
            hint = "with the pybind11 target, one of `sources` has the PYBIND11_MODULE that calls cwrap_bind_<module>"
            raise Error(f"the module {name} uses the symbol '{entry}', which nothing defines", hint=hint)
        if not _SANITIZER.match(symbol):  # a sanitizer's library is preloaded when the module is used
            raise _all_missing_symbols(symbol, module, link_command, name)
    for symbol, other in _TAKEN.findall(output):
        # Python's executable may hold a mere stub for a function that it imports itself.
        if ".so" not in other and symbol in object_files.unversioned_imports(Path(sys.executable)):
            continue
        message = f"'{symbol}' would be taken from {other}, which Python has loaded, not from the module's own library"
        hint = "rename it, link its library statically, or list its file under `sources`"
        if symbol not in called:
            hint += "; if either one will do, add `-Wl,--allow-shlib-undefined` to `link_args`"
        raise Error(message, hint=hint)
