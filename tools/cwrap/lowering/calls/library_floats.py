"""Finds the library's own float types that a function uses. types/library_floats.py explains those."""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.analysis.binding import Binding
from cwrap.analysis.signature import Signature
from cwrap.lowering.variables import passed
from cwrap.model.ctype import parse_type
from cwrap.model.nodes import TypeEntry
from cwrap.model.scalars import LibraryDtype
from cwrap.types.base import ValueType
from cwrap.types.library_floats import LibraryFloatType
from cwrap.types.table import TypeTable


def library_floats_in(value_type: ValueType) -> Iterator[LibraryFloatType]:
    """The type itself if it is one, or those that it is made of."""
    if isinstance(value_type, LibraryFloatType):
        yield value_type
    for inner in value_type.inner:
        yield from library_floats_in(inner)


def library_floats_of(signature: Signature, types: TypeTable) -> list[tuple[TypeEntry, LibraryFloatType]]:
    """Those of its arguments, its result and its `dtypes`, each with the entry that declares it."""
    if not types.entries:
        return []
    own: list[ValueType | None] = [binding.type for binding in signature.bindings.values()]
    own.append(signature.c_result.type if signature.c_result else None)
    dtypes = signature.option.named_dtypes.values()
    own += [types.resolved.get(parse_type(dtype.base)) for dtype in dtypes if isinstance(dtype, LibraryDtype)]
    used = {found.library for value_type in own if value_type for found in library_floats_in(value_type)}
    if not used:  # going through the entries for every function would take quadratic time
        return []
    declared = [(entry, types.resolved.get(entry.ctype)) for entry in types.entries.values()]
    return [
        (entry, found) for entry, found in declared if isinstance(found, LibraryFloatType) and found.library in used
    ]


def size_assertion(entry: TypeEntry, found: LibraryFloatType) -> tuple[str, str]:
    """The condition and the message of a static_assert."""
    size = max(found.number.bits // 8, 1)
    problem = f"{entry.ctype.name} is declared as {found.number.dtype}, but its size in bytes is not {size}"
    return f"sizeof({found.library}) == {size}", problem


def passed_unconverted(binding: Binding) -> str:
    """Like `passed`, for a kernel's parameter or a struct's member, to which the runtime would convert a number."""
    if isinstance(binding.type, LibraryFloatType):
        return binding.type.respell(passed(binding), binding.passing.by_address)
    return passed(binding)
