"""A shared library links even if a symbol is missing or will be taken from elsewhere, so it is loaded once to see."""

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

# Each in the words of glibc, musl and macOS.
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


def _imports(binary: Path) -> list[str]:
    if not shutil.which("nm"):  # as with Zig alone; nm is quicker than importing a reader
        return object_files.unversioned_imports(binary)
    return re.findall(r" U (\w+)$", _output_of(["nm", "-D", "--undefined-only", str(binary)]), re.MULTILINE)


def _unversioned_imports(module: Path) -> list[str]:
    """A symbol with a version comes only from the library that it was linked against."""
    if os.environ.get("LD_PRELOAD"):  # which is there to take symbols over
        return []
    return [name for name in _imports(module) if not name.startswith(("Py", "_Py"))]


def _found_by(pattern: re.Pattern[str], said: str) -> list[str]:
    return ["".join(groups) for groups in pattern.findall(said)]


def undefined_in(said: str) -> list[str]:
    """The symbols that a linker's output calls undefined."""
    return _found_by(_UNDEFINED, said)


def missing_symbols(names: Collection[str], module_name: str) -> Error:
    hint = "add its file to `sources`, or its library to `libraries`"
    if any("(" in name for name in names):
        hint += '; if C defines it, declare it inside extern "C"'
    listed = ", ".join(f"'{name}'" for name in sorted(names))
    return Error(
        f"the module {module_name} uses the symbol{'s' * (len(names) > 1)} {listed}, which nothing defines", hint=hint
    )


def _missing(first: str, module: Path, link_command: list[str], module_name: str) -> Error:
    """The loader names one symbol, and the linker, if asked, all of them."""
    if first.startswith("_Z") and shutil.which("c++filt"):
        first = _output_of(["c++filt", first]).strip()
    said = _output_of([*link_command, *platforms.current.strict_link_flags(), "-o", str(module)])
    others = [name for name in undefined_in(said) if not name.startswith(("Py", "_Py"))]
    return missing_symbols({first, *others}, module_name)


def may_be_missing(link_args: list[str]) -> bool:
    return any(map(_HOST_SUPPLIES_SYMBOLS.search, link_args))


def check(module: Path, name: str, link_command: list[str], called: Collection[str]) -> None:
    entry = f"PyInit_{name.rpartition('.')[2]}"
    command = [sys.executable, "-I", "-S", str(_TRY_LOADING), str(module), entry]
    said = _output_of(command, " ".join(_unversioned_imports(module)))
    library, symbol = (next(iter(_found_by(each, said)), None) for each in (_NO_SHARED_LIBRARY, _NO_SYMBOL))
    if library and library != "libcuda.so.1":  # only a machine with a GPU has that
        message = f"the module {name} needs '{library}', which the loader cannot find"
        raise Error(message, hint="add its folder to `library_dirs`")
    if symbol:
        if symbol == entry:
            hint = "with the pybind11 target, one of `sources` has the PYBIND11_MODULE that calls cwrap_bind_<module>"
            raise Error(f"the module {name} uses the symbol '{entry}', which nothing defines", hint=hint)
        if not _SANITIZER.match(symbol):
            raise _missing(symbol, module, link_command, name)
    for symbol, other in _TAKEN.findall(said):
        if ".so" not in other and symbol in _imports(Path(sys.executable)):  # it only passes the call on
            continue
        message = f"'{symbol}' would be taken from {other}, which Python has loaded, not from the module's own library"
        hint = "rename it, link its library statically, or list its file under `sources`"
        if symbol not in called:
            hint += "; if either one will do, add `-Wl,--allow-shlib-undefined` to `link_args`"
        raise Error(message, hint=hint)
