"""The sizes and offsets of a header's types, on which C and C++ must agree.

The C compiler measures each, and the C++ that stands in for the header asserts it. A difference is then an error when
building, and never a field that is read from the wrong place.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cwrap.dialect import declarations
from cwrap.dialect.declarations import TAGS, Declaration
from cwrap.dialect.tokens import Group, Item, is_group, is_name


class Measure(NamedTuple):
    """A size, an alignment or an offset to compare between the two languages."""

    expression: list[Item]  # in C
    what: str  # for a message


class _Definition(NamedTuple):
    """A struct, a union or an enum with its body."""

    keyword: str
    tag: str  # empty if it has none
    members: list[Declaration]


def _definition_in(declaration: Declaration) -> _Definition | None:
    specifiers = declarations.without_attributes(declaration.specifiers)
    for position, item in enumerate(specifiers):
        if isinstance(item, Group) and item.opener == "{":
            tag = "" if specifiers[position - 1] in TAGS else str(specifiers[position - 1])
            keyword = str(specifiers[position - 2 if tag else position - 1])
            members = [] if keyword == "enum" else list(declarations.parse_all(item.items))
            return _Definition(keyword, tag, members) if keyword in TAGS else None
    return None


def _member_paths(members: list[Declaration]) -> Iterator[list[Item]]:
    """Yields each member as `offsetof` takes it, such as `a.b`. A bit field has no offset, and is left out."""
    for member in members:
        inner = _definition_in(member)
        is_inline = inner is not None and not inner.tag and "_Atomic" not in member.specifiers
        inner_paths = list(_member_paths(inner.members)) if inner and is_inline else []
        if not member.declarators:
            yield from inner_paths
        for declarator in member.declarators:
            if declarator.name and ":" not in declarator.items:
                yield [declarator.name]
                if declarator.items == [declarator.name]:
                    yield from ([declarator.name, ".", *path] for path in inner_paths)


def _type_named_by(declaration: Declaration, definition: _Definition) -> tuple[list[Item], str] | None:
    """How code spells the defined type, and how a message does. None if it has no name of any kind."""
    if definition.tag:
        return [definition.keyword, definition.tag], f"{definition.keyword} {definition.tag}"
    if "typedef" not in declaration.specifiers or "_Atomic" in declaration.specifiers:
        return None
    for declarator in declaration.declarators:
        items = declarations.without_attributes(declarator.items)
        if len(items) == 1 and is_name(items[0]):
            return items, declarator.name
        if items == ["*", declarator.name] or (len(items) == 2 and is_group(items[1], "[")):
            first: list[Item] = ["*", "*", Group("(", [declarator.name, "*"]), "0"]
            return ["__typeof__", Group("(", first)], f"what {declarator.name} points to"
    return None


def measures(all_declarations: Iterable[Declaration]) -> Iterator[Measure]:
    """Yields the size, the alignment and the members' offsets of every type that the declarations define."""
    for declaration in all_declarations:
        definition = _definition_in(declaration)
        if definition is None:
            continue
        yield from measures(definition.members)
        if named := _type_named_by(declaration, definition):
            spelling, name = named
            yield Measure(["sizeof", Group("(", spelling)], f"the size of {name}")
            yield Measure(["__alignof__", Group("(", spelling)], f"the alignment of {name}")
            for path in _member_paths(definition.members):
                offset: list[Item] = ["__builtin_offsetof", Group("(", [*spelling, ",", *path])]
                yield Measure(offset, f"the offset of {''.join(map(str, path))} in {name}")
