"""Reads the symbols of object files: ELF on Linux, Mach-O on macOS, and COFF on Windows."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cwrap.model.errors import Error
from cwrap.toolchain.running import run_tool

_ELF = b"\x7fELF"
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # for one architecture, and for several
_MACH_O_LINE = re.compile(r"\((?P<section>\w+(?:,\w+)?)\) (?P<flags>.*) _(?P<name>\S+)$", re.MULTILINE)
_MACH_O_WRITABLE = re.compile(r"common|__DATA,__(?:data|bss|common|thread_vars)")
_UNDEFINED_IN_READELF = re.compile(r" GLOBAL .* UND (\w+)$", re.MULTILINE)
_COFF_LINE = re.compile(r" (?P<letter>[A-Za-z]) (?P<name>\w\S*)$", re.MULTILINE)


class Symbol(NamedTuple):
    name: str  # mangled, as the linker sees it
    is_defined: bool  # if not, the file only refers to it
    is_writable: bool = False  # it is a variable that code can change
    is_unique: bool = False  # the linker refuses a second definition
    is_local: bool = False  # each object file has a copy of its own


def _magic_number(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def is_elf(path: Path) -> bool:
    return _magic_number(path) == _ELF


def is_bitcode(path: Path) -> bool:
    """Whether the file is LLVM bitcode, which Clang writes in place of an object file under -flto."""
    return _magic_number(path) in (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


def _run_nm(path: Path, *options: str) -> str:
    program = shutil.which("nm") or shutil.which("llvm-nm")
    result = run_tool([program, *options, str(path)]) if program else None
    if result is None or result.status:
        raise Error(f"cannot read the symbols of '{path}'", hint="install `nm`, which is part of binutils or LLVM")
    return result.out


def _mach_o_symbols(path: Path) -> Iterator[Symbol]:
    for line in _MACH_O_LINE.finditer(_run_nm(path, "-m")):
        is_defined, is_local = line["section"] != "undefined", "non-external" in line["flags"]
        is_unique = is_defined and not is_local and "weak" not in line["flags"]
        yield Symbol(line["name"], is_defined, bool(_MACH_O_WRITABLE.fullmatch(line["section"])), is_unique, is_local)


def _coff_symbols(path: Path) -> Iterator[Symbol]:
    """For COFF, nm does not say which definitions the linker may merge, so none counts as unique."""
    for line in _COFF_LINE.finditer(_run_nm(path)):
        letter = line["letter"]
        yield Symbol(line["name"].removeprefix("__imp_"), letter != "U", letter in "bBdDC", is_local=letter.islower())


def symbols_of(path: Path) -> list[Symbol]:
    """Lists all symbols. ELF needs no other program, so on Linux, Zig can be the whole toolchain."""
    if not is_elf(path):
        return list(_mach_o_symbols(path) if _magic_number(path) in _MACH_O else _coff_symbols(path))
    from cwrap.toolchain import elf  # not at the top: it is slow to import, and most builds read no object file

    return list(elf.symbols(path))


def _imports_by_readelf(path: Path, table: str) -> list[str] | None:
    """Lists the undefined symbols without a version in one table of an ELF file. Returns None if readelf cannot.

    Every build asks this, and readelf answers in a tenth of the time that nm or pyelftools takes to start.
    """
    result = run_tool(["readelf", "--wide", table, str(path)]) if shutil.which("readelf") else None
    return _UNDEFINED_IN_READELF.findall(result.out) if result and not result.status else None


def undefined_symbols(path: Path) -> list[str]:
    """The symbols that an ELF object file takes from elsewhere."""
    if (names := _imports_by_readelf(path, "--syms")) is not None:
        return names
    return [symbol.name for symbol in symbols_of(path) if not symbol.is_defined]


def users_of(path: Path, name: str) -> set[str] | None:
    """Names the functions that refer to a symbol, with "" for a reference outside any function.

    Returns None unless the file is ELF.
    """
    if not is_elf(path):
        return None
    from cwrap.toolchain import elf

    return elf.users_of(path, name)


def unversioned_imports(path: Path) -> list[str]:
    """Lists the symbols that a shared library or a program takes from the first library that has them.

    A symbol with a version comes only from the library that it was linked against. Only ELF has this problem.
    """
    if not path.is_file() or not is_elf(path):
        return []
    if (names := _imports_by_readelf(path, "--dyn-syms")) is not None:
        return names
    from cwrap.toolchain import elf

    return elf.unversioned_imports(path)
