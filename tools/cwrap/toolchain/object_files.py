"""Reads the symbols of an object file: the variables that it can change, and what it takes from elsewhere."""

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
_COFF_LINE = re.compile(r" (?P<letter>[A-Za-z]) (?P<name>\w\S*)$", re.MULTILINE)


class Symbol(NamedTuple):
    name: str  # as the linker has it
    is_defined: bool
    is_writable: bool = False
    is_unique: bool = False  # the linker refuses a second definition
    is_local: bool = False  # each object file has a copy of its own


def _format(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def is_elf(path: Path) -> bool:
    return _format(path) == _ELF


def is_bitcode(path: Path) -> bool:
    """Clang writes that in place of an object file, if it is to optimise when linking."""
    return _format(path) in (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


def _listing(path: Path, *options: str) -> str:
    program = shutil.which("nm") or shutil.which("llvm-nm")
    said = run_tool([program, *options, str(path)]) if program else None
    if said is None or said.status:
        raise Error(f"cannot read the symbols of '{path}'", hint="install `nm`, which is part of binutils or LLVM")
    return said.out


def _mach_o_symbols(path: Path) -> Iterator[Symbol]:
    for line in _MACH_O_LINE.finditer(_listing(path, "-m")):
        is_defined, is_local = line["section"] != "undefined", "non-external" in line["flags"]
        is_unique = is_defined and not is_local and "weak" not in line["flags"]
        yield Symbol(line["name"], is_defined, bool(_MACH_O_WRITABLE.fullmatch(line["section"])), is_unique, is_local)


def _coff_symbols(path: Path) -> Iterator[Symbol]:
    """`nm` does not say there which definitions the linker may merge."""
    for line in _COFF_LINE.finditer(_listing(path)):
        letter = line["letter"]
        yield Symbol(line["name"].removeprefix("__imp_"), letter != "U", letter in "bBdDC", is_local=letter.islower())


def symbols_of(path: Path) -> list[Symbol]:
    """Only ELF is read without another program, which lets Zig be a machine's whole toolchain."""
    if _format(path) != _ELF:
        return list(_mach_o_symbols(path) if _format(path) in _MACH_O else _coff_symbols(path))
    from cwrap.toolchain import elf  # not at the top: it is slow to import, and most builds read no object file

    return list(elf.symbols(path))


def undefined_symbols(path: Path) -> list[str]:
    """The symbols that an ELF object file takes from elsewhere. Running nm is quicker than importing pyelftools."""
    if not shutil.which("nm"):
        return [symbol.name for symbol in symbols_of(path) if not symbol.is_defined]
    return re.findall(r" U (\S+)", _listing(path, "--undefined-only"))


def users_of(path: Path, name: str) -> set[str] | None:
    """The functions that refer to a symbol, with "" for a place outside all of them. None unless the file is ELF."""
    if _format(path) != _ELF:
        return None
    from cwrap.toolchain import elf

    return elf.users_of(path, name)


def unversioned_imports(path: Path) -> list[str]:
    """What a shared library or a program takes from whichever library the loader finds first. Only ELF has those."""
    if not path.is_file() or _format(path) != _ELF:
        return []
    from cwrap.toolchain import elf

    return elf.unversioned_imports(path)
