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
# The DWARF location of a static variable starts with DW_OP_addr, and that of a thread-local one with DW_OP_const8u.
_STATIC_LOCATIONS = ([0x03], [0x0E])
_TYPE_IN_RELOCATION = 8  # the offset of the byte in a relocation that holds its type
_THREAD_OFFSETS = (ENUM_RELOC_TYPE_x64["R_X86_64_DTPOFF32"], ENUM_RELOC_TYPE_x64["R_X86_64_DTPOFF64"])
_TRANSPARENT_TYPES = ("DW_TAG_typedef", "DW_TAG_array_type")
# Nobody can write through a constant container's own pointers, so all that counts is whether its items have any.
_CONTAINER = re.compile(r"(?:vector|valarray|basic_string|(?:unordered_)?(?:map|set))<(?!.*(?:\*|_ptr<|function<))")


def _follow(entry: DIE | None, attribute: str) -> DIE | None:
    """Returns the entry of debugging information that an attribute refers to, such as the type of a variable."""
    return entry.get_DIE_from_attribute(attribute) if entry and attribute in entry.attributes else None


def _name(entry: DIE) -> str:
    name = entry.attributes.get("DW_AT_name")
    return name.value.decode(errors="replace") if name else ""


def _is_constant(ctype: DIE | None) -> bool:
    """Whether a type is `const`, looking through typedefs and arrays."""
    while ctype and ctype.tag in _TRANSPARENT_TYPES:
        ctype = _follow(ctype, "DW_AT_type")
    return ctype is not None and ctype.tag == "DW_TAG_const_type"


def _is_only_data(ctype: DIE | None) -> bool:
    """Whether nothing can be changed through a constant of this type. Through `int* const`, something can."""
    if ctype is None:
        return False
    inner = _follow(ctype, "DW_AT_type")
    if ctype.tag in (*_TRANSPARENT_TYPES, "DW_TAG_const_type"):
        return _is_only_data(inner)
    if ctype.tag in ("DW_TAG_structure_type", "DW_TAG_class_type"):
        if _CONTAINER.match(_name(ctype)):
            return True
        parts = [child for child in ctype.iter_children() if child.tag in ("DW_TAG_member", "DW_TAG_inheritance")]
        is_defined = "DW_AT_declaration" not in ctype.attributes
        fields = (part for part in parts if "DW_AT_declaration" not in part.attributes)  # without static members
        return is_defined and all(_is_only_data(_follow(part, "DW_AT_type")) for part in fields)
    if ctype.tag == "DW_TAG_pointer_type":
        return _is_constant(inner)
    return ctype.tag in ("DW_TAG_base_type", "DW_TAG_enumeration_type")


def _is_static_variable(entry: DIE) -> bool:
    location = entry.attributes.get("DW_AT_location") if entry.tag == "DW_TAG_variable" else None
    return location is not None and isinstance(location.value, list) and location.value[:1] in _STATIC_LOCATIONS


def _without_thread_offsets(data: bytes) -> bytes:
    """Disables the relocations of thread-local variables, which pyelftools cannot apply and we do not need."""
    elf, changed = ELFFile(io.BytesIO(data)), bytearray(data)
    section = elf.get_section_by_name(".rela.debug_info")
    if section is not None and elf.get_machine_arch() == "x64":
        for offset in range(section["sh_offset"], section["sh_offset"] + section["sh_size"], section["sh_entsize"]):
            if data[offset + _TYPE_IN_RELOCATION] in _THREAD_OFFSETS:
                changed[offset + _TYPE_IN_RELOCATION] = ENUM_RELOC_TYPE_x64["R_X86_64_NONE"]
    return bytes(changed)


def constant_names(path: Path) -> set[str]:
    """Returns the names of the static constants in an object file that was compiled with DEBUG_FLAGS.

    A name is left out if a true variable, in another function or namespace, has it too.
    """
    try:
        units = list(ELFFile(io.BytesIO(_without_thread_offsets(path.read_bytes()))).get_dwarf_info().iter_CUs())
    except ELFError:  # Other formats are not read, so there every such constant counts as state.
        return set()
    is_constant_by_name: dict[str, bool] = {}
    for variable in (entry for unit in units for entry in unit.iter_DIEs() if _is_static_variable(entry)):
        declared = _follow(variable, "DW_AT_specification") or variable
        name, ctype = _name(declared), _follow(declared, "DW_AT_type")
        is_constant_by_name[name] = is_constant_by_name.get(name, True) and _is_constant(ctype) and _is_only_data(ctype)
    return {name for name, is_constant in is_constant_by_name.items() if name and is_constant}
