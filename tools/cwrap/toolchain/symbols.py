"""A shared library links even if a symbol is missing or will be taken from elsewhere, so it is loaded once to see."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

from cwrap.model.errors import Error, Fault
from cwrap.toolchain import platforms
from cwrap.toolchain.environment import tool_environment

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
# The loader looks in the process before it looks in the module's own libraries.
_TRY_LOADING = """
import sys, _ctypes
def find(library, name):
    try: return _ctypes.dlsym(library, name)
    except OSError: return None
try: _ctypes.dlsym(module := _ctypes.dlopen(sys.argv[1], 2), sys.argv[2])
except OSError as error: sys.exit(print(error))
process = _ctypes.dlopen(None)
def find_obsolete(name):  # the loader binds to these too, though dlsym hides them
    if not (dlvsym := getattr(ctypes.CDLL(None), "dlvsym", None)): return None
    dlvsym.restype = ctypes.c_void_p
    return dlvsym(None, name.encode(), b"GLIBC_2.2.5") or dlvsym(None, name.encode(), b"GLIBC_2.17")
for name in sys.stdin.read().split():
    import ctypes
    own, other = find(module, name), find(process, name) or find_obsolete(name)
    if own and other and own != other:
        ctypes.CDLL(None).dladdr(ctypes.c_void_p(other), place := (ctypes.c_char_p * 4)())
        print("taken", name, (place[0] or b"Python").decode(errors="replace"))
"""


def _output_of(command: list[str], given: str = "") -> str:
    result = subprocess.run(
        command, input=given, capture_output=True, text=True, errors="replace", env=tool_environment()
    )
    return result.stdout + result.stderr


def _imports(binary: Path) -> list[str]:
    return re.findall(r" U (\w+)$", _output_of(["nm", "-D", "--undefined-only", str(binary)]), re.MULTILINE)


def _unversioned_imports(module: Path) -> list[str]:
    """A symbol with a version comes only from the library that it was linked against."""
    if not shutil.which("nm") or os.environ.get("LD_PRELOAD"):  # which is there to take symbols over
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
    command = [sys.executable, "-I", "-S", "-c", _TRY_LOADING, str(module), entry]
    said = _output_of(command, " ".join(_unversioned_imports(module)))
    for library in _found_by(_NO_SHARED_LIBRARY, said)[:1]:
        if library != "libcuda.so.1":  # only a machine with a GPU has that
            message = f"the module {name} needs '{library}', which the loader cannot find"
            raise Error(message, hint="add its folder to `library_dirs`")
    for symbol in _found_by(_NO_SYMBOL, said)[:1]:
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
        if symbol in called:
            raise Error(message, hint=hint)
        print(Fault(message, None, hint, "warning"), file=sys.stderr)
