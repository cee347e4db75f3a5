"""Tells a constant that C++ computes when the module loads from a variable.

`static const std::vector<double> table{...}` lies in writable memory, as state does. Only its type shows that nothing
changes it, and an object file has types only in its debugging information.
"""

from __future__ import annotations

import io
import re
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_RELOC_TYPE_x64

DEBUG_FLAGS = ["-O0", "-g", "-gdwarf-4"]
_FIXED_ADDRESS = ([0x03], [0x0E])  # the first operation of a location: DW_OP_addr, or DW_OP_const8u for a thread's own
_TYPE_IN_RELOCATION = 8  # the offset of its low byte
_THREAD_OFFSETS = (ENUM_RELOC_TYPE_x64["R_X86_64_DTPOFF32"], ENUM_RELOC_TYPE_x64["R_X86_64_DTPOFF64"])
_SAME_DATA = ("DW_TAG_typedef", "DW_TAG_array_type")
# A container's own pointers are private, so what counts is whether its items have any.
_CONTAINER = re.compile(r"(?:vector|valarray|basic_string|(?:unordered_)?(?:map|set))<(?!.*(?:\*|_ptr<|function<))")


def _linked(entry: DIE | None, attribute: str) -> DIE | None:
    return entry.get_DIE_from_attribute(attribute) if entry and attribute in entry.attributes else None


def _name(entry: DIE) -> str:
    name = entry.attributes.get("DW_AT_name")
    return name.value.decode(errors="replace") if name else ""


def _is_constant(ctype: DIE | None) -> bool:
    while ctype and ctype.tag in _SAME_DATA:
        ctype = _linked(ctype, "DW_AT_type")
    return ctype is not None and ctype.tag == "DW_TAG_const_type"


def _is_only_data(ctype: DIE | None) -> bool:
    """Whether nothing can be written through it, as it can through `int* const`."""
    if ctype is None:
        return False
    inner = _linked(ctype, "DW_AT_type")
    if ctype.tag in (*_SAME_DATA, "DW_TAG_const_type"):
        return _is_only_data(inner)
    if ctype.tag in ("DW_TAG_structure_type", "DW_TAG_class_type"):
        if _CONTAINER.match(_name(ctype)):
            return True
        parts = [child for child in ctype.iter_children() if child.tag in ("DW_TAG_member", "DW_TAG_inheritance")]
        is_defined = "DW_AT_declaration" not in ctype.attributes
        own = (part for part in parts if "DW_AT_declaration" not in part.attributes)  # not its static members
        return is_defined and all(_is_only_data(_linked(part, "DW_AT_type")) for part in own)
    if ctype.tag == "DW_TAG_pointer_type":
        return _is_constant(inner)
    return ctype.tag in ("DW_TAG_base_type", "DW_TAG_enumeration_type")


def _is_static_variable(entry: DIE) -> bool:
    location = entry.attributes.get("DW_AT_location") if entry.tag == "DW_TAG_variable" else None
    return location is not None and isinstance(location.value, list) and location.value[:1] in _FIXED_ADDRESS


def _without_thread_offsets(data: bytes) -> bytes:
    """pyelftools cannot relocate the location of a thread's own variable, which does not matter here."""
    elf, changed = ELFFile(io.BytesIO(data)), bytearray(data)
    section = elf.get_section_by_name(".rela.debug_info")
    if section is not None and elf.get_machine_arch() == "x64":
        for offset in range(section["sh_offset"], section["sh_offset"] + section["sh_size"], section["sh_entsize"]):
            if data[offset + _TYPE_IN_RELOCATION] in _THREAD_OFFSETS:
                changed[offset + _TYPE_IN_RELOCATION] = ENUM_RELOC_TYPE_x64["R_X86_64_NONE"]
    return bytes(changed)


def constant_names(path: Path) -> set[str]:
    """The names that only constants have among the static variables of an object file with DEBUG_FLAGS."""
    try:
        units = list(ELFFile(io.BytesIO(_without_thread_offsets(path.read_bytes()))).get_dwarf_info().iter_CUs())
    except ELFError:  # on other systems, every one of them counts as state
        return set()
    verdicts: dict[str, bool] = {}
    for variable in (entry for unit in units for entry in unit.iter_DIEs() if _is_static_variable(entry)):
        declared = _linked(variable, "DW_AT_specification") or variable
        name, ctype = _name(declared), _linked(declared, "DW_AT_type")
        verdicts[name] = verdicts.get(name, True) and _is_constant(ctype) and _is_only_data(ctype)
    return {name for name, is_constant in verdicts.items() if name and is_constant}
