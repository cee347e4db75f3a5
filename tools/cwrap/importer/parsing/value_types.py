"""Spells C's numbers, enums and plain structs for cwrap, and drafts the entries of `types` that they need."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

from cwrap.importer.names import PythonNames
from cwrap.importer.parsing.clang_types import (
    COMPLEX,
    NUMBERS,
    enumerators,
    is_char,
    kind_of,
    target_of,
    type_key,
    typedefs_of,
)
from cwrap.importer.parsing.contents import HeaderContents
from cwrap.importer.parsing.parser import is_invalid
from cwrap.importer.rules.model import Rules, is_plain_entry
from cwrap.model.scalars import SCALARS
from cwrap.model.text import is_identifier, python_name

_MEANS_SOMETHING_ELSE = {*SCALARS, "real", "real_part", "self", "argument", "CONSTANT"}
_NAMES_COMPLEX = re.compile(r"complex|cm?plx|cpx", re.IGNORECASE)
_LONGEST_FIELD = 32  # elements. A struct with a longer array is state, and better a handle than a tuple.


def _is_usable(name: str) -> bool:
    return is_identifier(name) and name not in _MEANS_SOMETHING_ELSE


def lengths_and_element(ctype: Any) -> tuple[list[int], Any]:
    """Takes an array type apart: `float[2][3]` gives `[2, 3]` and `float`. Any other type has no lengths."""
    lengths = []
    while kind_of(ctype.get_canonical()) == "CONSTANTARRAY":
        lengths.append(ctype.get_canonical().element_count)
        ctype = target_of(ctype)
    return lengths, ctype


def _complex_dtype(ctype: Any) -> str | None:
    """The complex dtype with this type's layout, if it is an array or a struct of two equal reals."""
    canonical = ctype.get_canonical()
    members = [field.type for field in canonical.get_fields()] if kind_of(canonical) == "RECORD" else [canonical]
    parts = []
    for lengths, element in map(lengths_and_element, members):
        parts += [kind_of(element.get_canonical())] * min(math.prod(lengths), 3)
    is_union = kind_of(canonical.get_declaration()) == "UNION_DECL"
    return COMPLEX.get(parts[0]) if len(parts) == 2 and parts[0] == parts[1] and not is_union else None


class ValueTypes:
    """Names the types that are passed by value. Naming one drafts its entry of `types`, in `entries`."""

    def __init__(self, contents: HeaderContents, names: PythonNames, rules: Rules) -> None:
        self.entries: dict[str, Any] = {}  # by spelling: an alias, or type keys
        self.may_be_flags: set[str] = set()  # the enums to ask about
        self._contents, self._names, self._rules = contents, names, rules
        self._keys: set[str] = set()  # of `entries`, as `type_key` gives them
        self._spellings: dict[str, str | None] = {}
        self._typedefs: dict[str, list[Any]] = {}  # the typedefs of each struct or enum, by libclang's id for it
        self._pointers: dict[str, list[str]] = {}  # the names of the typedefs for a pointer to each struct
        for cursor in contents.everything:
            if kind_of(cursor) == "TYPEDEF_DECL":
                target = cursor.underlying_typedef_type.get_canonical()
                if kind_of(target) in ("RECORD", "ENUM") and not target.is_const_qualified():
                    self._typedefs.setdefault(target.get_declaration().get_usr(), []).append(cursor)
                elif kind_of(target) == "POINTER" and kind_of(target.get_pointee()) == "RECORD":
                    self._pointers.setdefault(target.get_pointee().get_declaration().get_usr(), []).append(
                        cursor.spelling
                    )

    def names_of(self, declaration: Any) -> list[str]:
        """The ways in which C may name a struct, a union or an enum, with the public typedefs first."""
        names = [str(typedef.spelling) for typedef in self._typedefs.get(declaration.get_usr(), ())]
        names.sort(key=lambda name: name.startswith("_"))
        tag = f"{kind_of(declaration).removesuffix('_DECL').lower()} {declaration.spelling}"
        return [*names, tag] if declaration.type.spelling == tag and is_identifier(declaration.spelling) else names

    def pointer_names_of(self, declaration: Any) -> list[str]:
        """The ways in which C may name a pointer to a struct."""
        return [*(f"{name}*" for name in self.names_of(declaration)), *self._pointers.get(declaration.get_usr(), ())]

    def declare(self, cursor: Any) -> None:
        """Drafts the entry for a type of the header, even if no function uses it."""
        if target_of(cursor.type) is None:
            self.spelling(cursor.type)

    def spelling(self, ctype: Any) -> str | None:
        """The type's name in a declaration. None unless it is a number, a character, an enum or a plain struct."""
        canonical, typedefs = ctype.get_canonical(), list(typedefs_of(ctype))
        kind = kind_of(canonical)
        own = self.names_of(canonical.get_declaration()) if kind in ("ENUM", "RECORD") else []
        if given := self._rules.type_among([*(typedef.spelling for typedef in typedefs), *own]):
            return given.name
        if any(map(is_invalid, typedefs)):
            return None
        if kind in NUMBERS:
            return self._number(typedefs, NUMBERS[kind])
        if kind == "COMPLEX":
            return COMPLEX.get(kind_of(canonical.element_type))
        name = next(filter(_NAMES_COMPLEX.search, [*own, *(typedef.spelling for typedef in typedefs)]), None)
        if name and kind in ("RECORD", "CONSTANTARRAY") and (dtype := _complex_dtype(ctype)):
            if name not in SCALARS:
                self._add(name, dtype)
            return dtype if name in SCALARS else name
        if kind in ("ENUM", "RECORD"):
            declaration = canonical.get_declaration()
            if (key := declaration.get_usr()) not in self._spellings:
                self._spellings[key] = self._declare(declaration)
            return self._spellings[key]
        return "char" if is_char(ctype) else None

    def _number(self, typedefs: list[Any], built_in: str) -> str:
        """Keeps a number's typedef, as an alias, where cwrap can. Otherwise returns the built-in type."""
        name = str(typedefs[0].spelling) if typedefs else ""
        if name in SCALARS and name.endswith("_t"):
            return name
        if name.startswith("_Float"):  # a type of its own to GCC
            return built_in
        if not _is_usable(name) or built_in == "bool" or typedefs[0].type.get_canonical().is_const_qualified():
            return built_in
        return name if self._add(name, built_in) == built_in else built_in

    def _add(self, name: str, entry: Any) -> Any:
        """Adds an entry unless the name has one, and returns the entry that it then has."""
        self._keys.add(type_key(name))
        return self.entries.setdefault(name, entry)

    def _declare(self, declaration: Any) -> str | None:
        """Drafts the entry for an enum or a struct, and returns its name. None if cwrap cannot convert it."""
        names, definition = self.names_of(declaration), declaration.get_definition()
        if not names or not definition or is_invalid(definition) or not _is_usable(name := names[0].split()[-1]):
            return None
        if self._rules.descriptor_among(names):
            return None
        if kind_of(definition.lexical_parent) != "TRANSLATION_UNIT":  # C++ would call it outer::inner
            return None
        keys = self._enum(definition, names[0]) if kind_of(definition) == "ENUM_DECL" else self._struct(definition)
        if not keys or name in self._keys:
            return None
        amendments = self._rules.amendments(names)
        if "python_name" not in amendments and (python := self._names.claim(name)) != name:
            keys["python_name"] = python
        doc = self._doc(definition)
        self._add(names[0], {**({"doc": doc} if doc else {}), **keys, **amendments})
        return names[0]

    def _doc(self, definition: Any) -> str:
        """The comment of a type's typedef or definition. A forward declaration's comment is about something else."""
        typedefs = self._typedefs.get(definition.get_usr(), [])[:1]
        later = [typedef for typedef in typedefs if typedef.extent.end.offset >= definition.extent.end.offset]
        return next(filter(None, map(self._contents.doc, [*later, definition])), "")

    def field_declarator(self, field: Any) -> str | None:
        """The declarator of a field. None for a pointer, a const field or a long array, which no tuple should hold."""
        lengths, element = lengths_and_element(field.type)
        if lengths and not 1 < math.prod(lengths) <= (8 if is_char(element) else 1) * _LONGEST_FIELD:
            return None
        is_plain = kind_of(element.get_canonical()) != "POINTER" and not field.type.get_canonical().is_const_qualified()
        ctype = self.spelling(element) if is_plain else None
        if lengths and (given := self._rules.type_among([ctype or ""])) and not is_plain_entry(given.keys):
            return None
        return ctype and f"{ctype} {field.spelling}{''.join(f'[{length}]' for length in lengths)}"

    def _struct(self, definition: Any) -> dict[str, Any]:
        """The keys of a plain struct's entry. Empty for a union, or if some field cannot be converted."""
        fields = list(definition.type.get_fields())
        python = {python_name(field.spelling.lstrip("_")) for field in fields}
        if kind_of(definition) != "STRUCT_DECL" or len(python) < len(fields) or not all(map(is_identifier, python)):
            return {}
        declarators = list(map(self.field_declarator, fields))
        return {"struct": declarators} if declarators and all(declarators) else {}

    def _enum(self, definition: Any, spelling: str) -> dict[str, Any]:
        """The keys of an enum's entry. Also notes an enum whose members are all single bits."""
        members = enumerators(definition)
        if not members or not all(is_identifier(member.spelling) for member in members):
            return {}
        names = self._names.inner()
        names.reserve("mro")  # Python's Enum refuses a member of this name
        pairs: Mapping[str, str] = {
            names.claim(
                name if (name := member.spelling.lstrip("_"))[:1].isalpha() else f"value_{name}"
            ): member.spelling
            for member in members
        }
        values = {member.enum_value for member in members} - {0}
        if len(values) > 2 and all(value > 0 and value.bit_count() == 1 for value in values):
            self.may_be_flags.add(spelling)
        return {"enum": list(pairs) if all(name == cname for name, cname in pairs.items()) else pairs}
