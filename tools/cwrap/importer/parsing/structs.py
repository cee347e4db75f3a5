"""Reads the members of a struct that functions take, with the comment of each."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any

from cwrap.dialect.preprocessed import is_standard
from cwrap.importer.parsing.clang_types import ARRAYS, kind_of, target_of
from cwrap.importer.parsing.contents import HeaderContents, file_of
from cwrap.importer.parsing.parser import is_invalid
from cwrap.importer.parsing.types import TypeClassifier
from cwrap.importer.parsing.value_types import ValueTypes, lengths_and_element
from cwrap.importer.prototypes import Form, Member, PassedType, Struct
from cwrap.model.text import is_identifier


def _is_only_numbers(ctype: Any) -> bool:
    """Whether zeros are a whole value of this type. They are none of a pointer, a union, or an array without an end."""
    canonical = ctype.get_canonical()
    kind = kind_of(canonical)
    if kind in ARRAYS:
        return kind == "CONSTANTARRAY" and canonical.element_count > 0 and _is_only_numbers(target_of(canonical))
    if kind == "RECORD":
        is_struct = kind_of(canonical.get_declaration()) == "STRUCT_DECL"
        return is_struct and all(_is_only_numbers(field.type) for field in canonical.get_fields())
    return kind != "POINTER"


def _names(field: Any) -> list[str]:
    """The member's name. An anonymous union or struct goes by the names of its own members."""
    if is_identifier(field.spelling):
        return [str(field.spelling)]
    return [name for inner in field.type.get_canonical().get_fields() for name in _names(inner)]


class StructReader:
    """Reads a struct when it is first asked for. `types` and `values` must not be the draft's own, or the type of every
    member would get an entry there.
    """

    def __init__(self, contents: HeaderContents, values: ValueTypes, types: TypeClassifier) -> None:
        self._contents, self._values, self._types = contents, values, types
        self.read = cache(self._read)

    @cached_property
    def _definitions(self) -> dict[str, Any]:
        structs = (cursor for cursor in self._contents.everything if kind_of(cursor) == "STRUCT_DECL")
        defined = (cursor for cursor in structs if cursor.is_definition())
        return {names[0]: cursor for cursor in defined if (names := self._values.names_of(cursor))}

    @cached_property
    def _makers(self) -> dict[str, list[str]]:
        """The functions that return a pointer to each struct, by libclang's id for it."""
        makers: dict[str, list[str]] = {}
        for cursor in self._contents.everything:
            if kind_of(cursor) == "FUNCTION_DECL":
                target = cursor.result_type.get_canonical().get_pointee()
                if kind_of(target) == "RECORD":
                    makers.setdefault(target.get_declaration().get_usr(), []).append(cursor.spelling)
        return makers

    def _read(self, name: str | None) -> Struct | None:
        """The struct that a `PassedType` names. None if the headers do not define it."""
        definition = self._definitions.get(name or "")
        if definition is None or is_invalid(definition):
            return None
        members = self._members(definition.type, name or "")
        pointers = [member.name for member in members if member.is_pointer]
        for member in members:
            member.pointers_beside = pointers
        path = file_of(definition)
        is_system = path is not None and ("bits" in path.parts[-3:-1] or is_standard(path.name))
        return Struct(self._values.names_of(definition), members, is_system, self._makers.get(definition.get_usr(), []))

    def _members(self, record: Any, struct: str) -> list[Member]:
        return [self._member(field, struct) for field in record.get_fields() if _names(field)]

    def _member(self, field: Any, struct: str) -> Member:
        names, is_named = _names(field), is_identifier(field.spelling)
        passed = PassedType(Form.UNKNOWN, "union", "union")
        if is_named:
            passed = self._types.classify(field.type, field, f"{struct.split()[-1]}_{field.spelling}")
        lengths, element = lengths_and_element(field.type)
        held, is_only_numbers = element.get_canonical(), _is_only_numbers(field.type)
        return Member(
            names[0],
            passed,
            is_named=is_named,
            comment=self._contents.member_comment(field),
            declarator=self._values.field_declarator(field) if is_named else None,
            is_pointer=kind_of(field.type.get_canonical()) == "POINTER",
            is_only_numbers=is_only_numbers,
            lengths=lengths,
            is_union=kind_of(held.get_declaration()) == "UNION_DECL",
            members=self._members(held, struct) if kind_of(held) == "RECORD" and not is_only_numbers else (),
        )
