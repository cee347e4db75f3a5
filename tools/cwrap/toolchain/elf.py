"""Reads ELF files with pyelftools, for the functions of the same names in object_files.py."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerSymSection
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection

from cwrap.toolchain.object_files import Symbol

# These sections are marked writable, but only the loader writes to them. `.data.rel.ro` has constant pointers.
_CONSTANT_ONCE_LOADED = re.compile(r"\.l?data\.rel\.ro(?:\.|$)|\.(?:init|fini)_array|\.[cd]tors")


def _open(path: Path) -> ELFFile:
    return ELFFile(io.BytesIO(path.read_bytes()))


def symbols(path: Path) -> Iterator[Symbol]:
    elf = _open(path)
    table = elf.get_section_by_name(".symtab")
    writable: dict[int | str, bool] = {"SHN_COMMON": True}  # by the index of the section
    for symbol in table.iter_symbols() if isinstance(table, SymbolTableSection) else ():
        index, binding = symbol["st_shndx"], symbol["st_info"]["bind"]
        if index == "SHN_UNDEF":
            yield Symbol(symbol.name, is_defined=False)
            continue
        is_data = symbol["st_info"]["type"] in ("STT_OBJECT", "STT_TLS", "STT_COMMON")
        if is_data and isinstance(index, int) and index not in writable:
            section = elf.get_section(index)
            may_write = bool(section["sh_flags"] & SH_FLAGS.SHF_WRITE)
            writable[index] = may_write and not _CONSTANT_ONCE_LOADED.match(section.name)
        is_writable = is_data and writable.get(index, False)
        yield Symbol(symbol.name, True, is_writable, binding == "STB_GLOBAL", binding == "STB_LOCAL")


def users_of(path: Path, name: str) -> set[str]:
    """Finds each relocation for the symbol, and the function whose bytes contain it."""
    elf = _open(path)
    table = elf.get_section_by_name(".symtab")
    assert isinstance(table, SymbolTableSection)
    all_symbols = list(table.iter_symbols())
    functions = [symbol for symbol in all_symbols if symbol["st_info"]["type"] == "STT_FUNC"]
    users = set()
    for section in elf.iter_sections():
        if not isinstance(section, RelocationSection) or "debug" in section.name or "eh_frame" in section.name:
            continue
        for relocation in section.iter_relocations():
            if all_symbols[relocation["r_info_sym"]].name == name:
                enclosing = (
                    function.name
                    for function in functions
                    if function["st_shndx"] == section["sh_info"]
                    and 0 <= relocation["r_offset"] - function["st_value"] < function["st_size"]
                )
                users.add(next(enclosing, ""))
    return users


def unversioned_imports(path: Path) -> list[str]:
    elf = _open(path)
    table, versions = elf.get_section_by_name(".dynsym"), elf.get_section_by_name(".gnu.version")
    names = []
    for index, symbol in enumerate(table.iter_symbols() if isinstance(table, SymbolTableSection) else ()):
        if symbol["st_shndx"] == "SHN_UNDEF" and symbol["st_info"]["bind"] == "STB_GLOBAL":
            version = versions.get_symbol(index)["ndx"] if isinstance(versions, GNUVerSymSection) else "VER_NDX_GLOBAL"
            if version in ("VER_NDX_LOCAL", "VER_NDX_GLOBAL"):
                names.append(symbol.name)
    return names
