"""Types whose value is one Python object that holds several arguments, as a sparse matrix holds its three arrays.

Those arguments are the type's *parts*. A struct that points to arrays has them, and so has a type with the key `parts`,
for which C has no struct. An argument of such a type is a *composite*.

Nothing here reads a part. lowering/composites/expanding.py makes each one an argument of the function, named as
`a.data` is, and from then on it is checked and converted as any other argument.
"""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from cwrap.headers.c_names import CNames
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.location import place_of
from cwrap.model.nodes import Argument
from cwrap.model.text import is_identifier, long_string_literal, python_name, string_literal, unique_name, wrapped
from cwrap.types.base import DefaultValue, ValueType

_FIRST_STEP = re.compile(r"\w+")


def is_dimension(name: str, c_names: CNames) -> bool:
    """Whether a name in a member's shape, which is no member itself, is a length that may vary."""
    return not (
        name.isupper() or name in c_names.constants or c_names.is_constant(name) or c_names.may_be_constant(name)
    )


def _is_made(member: Argument) -> bool:
    is_output = member.get("output") and not member.get("copy")
    return bool(is_output or member.get("workspace") or member.get("value") is not None)


@dataclass(frozen=True)
class Parts:
    """What a type declares about its parts."""

    members: tuple[Argument, ...]
    instance_of: tuple[str, ...] = ()
    init: str = ""

    def __post_init__(self) -> None:
        if not self.members:
            raise Error("the type has no parts", hint='list them as arguments: `parts: [int n, "const double x[n]"]`')
        for name in self.instance_of:
            if not all(map(is_identifier, name.split("."))):
                hint = "write it with its module, as in `scipy.sparse.csc_array`"
                raise Error(f"'{name}' is not the name of a class", place_of(name, self.members[0].at), hint)

    @property
    def seen_by_python(self) -> list[Argument]:
        """The members that a named tuple of this type has. The wrapper itself makes the others."""
        members = (member for member in self.members if member.name and not member.repeats and not member.has_fields)
        return [member for member in members if not _is_made(member)]


class PartsType(ValueType):
    """A type with the key `parts`. It is only a name for a row of arguments, so C has no value of it."""

    parts: Parts

    def __init__(self, ctype: CType, parts: Parts, headers: tuple[str, ...] = ()) -> None:
        self.cpp, self.parts, self.headers = ctype.identity, parts, headers

    def read(self, slot: str) -> str:
        hint = "pass it as an argument of its own, or as a member of a struct"
        raise Error(f"{self.cpp} stands for several arguments, so it cannot be read here", hint=hint)

    def pack(self, value: str) -> str:
        raise Error(f"C has no {self.cpp} to return, only its parts", hint="declare each as an output")


class Part(NamedTuple):
    """One part of one composite, once it has been analysed as an argument."""

    source: str  # where the Python object has it: an attribute or a key, and perhaps more steps, as in `shape[0]`
    type: ValueType
    slot: int
    is_optional: bool  # it has a default
    is_inferred: bool  # the arrays give it. A caller need not, but a named tuple that C returned has it
    takes_none: bool

    @property
    def entry(self) -> str:
        """Its text in a cwrap::Form, which python/structs/parts.h explains."""
        return self.source + ("?" if self.is_inferred else "=" * self.is_optional) + ("" if self.takes_none else "!")

    @property
    def annotation(self) -> str:
        annotation = self.type.annotation
        return f"{annotation} | None" if self.takes_none and not annotation.endswith("| None") else annotation


@dataclass(eq=False)
class CompositeType(ValueType):
    """The type of one composite argument. Its parts are known only when the whole function has been analysed."""

    declared: ValueType  # a struct or a PartsType
    analysed: tuple[Part, ...] = ()
    dtype: str | None = None  # the function's, if a part has `real`

    points_to_host = holds_python_object = False  # each part answers for itself, as an argument
    user_code_in_read = other_user_code = ""

    def __post_init__(self) -> None:
        assert self.declared.parts
        self.cpp, self.parts = self.declared.cpp, self.declared.parts
        self.has_struct = not isinstance(self.declared, PartsType)
        self.can_be_null = not self.has_struct  # C then gets null pointers and zeros for the parts
        self.name = self.declared.result_annotation if self.has_struct else python_name(unique_name(self.cpp, ()))
        self.form = f"form_{self.name}"  # the variable with the runtime's record of where the parts are
        self.protocol = f"_{self.name}Like{f'_{self.dtype}' if self.dtype else ''}"  # a class of the stub

    @property
    def given(self) -> list[Part]:
        """The parts that the caller gives."""
        return [part for part in self.analysed if not part.is_inferred]

    @property
    def annotation(self) -> str:
        assert self.parts
        accepted = [self.name] * self.has_struct + [self.protocol]
        if not self.parts.instance_of or {"tuple", "dict"} & set(self.parts.instance_of):
            items, given = [part.annotation for part in self.given], self.given
            shortest = max((count for count, part in enumerate(given, 1) if not part.is_optional), default=0)
            accepted += [f"tuple[{', '.join(items[:count]) or '()'}]" for count in range(shortest, len(items) + 1)]
            accepted.append("collections.abc.Mapping[str, typing.Any]")
        return " | ".join(accepted)

    @property
    def attributes(self) -> dict[str, str]:
        """The annotation of each attribute that an object must have."""
        attributes = {}
        for part in self.given:
            if not part.is_optional and (first := _FIRST_STEP.match(part.source)):
                attributes[first[0]] = part.annotation if first[0] == part.source else "typing.Any"
        return attributes

    @property
    def result_annotation(self) -> str:
        return self.name if self.has_struct else "typing.Any"

    @property
    def summary(self) -> str:
        return f"{self.name}[{self.dtype}]" if self.dtype else self.name

    @property
    def identity(self) -> Hashable:
        return self.name, tuple(part.type.identity for part in self.analysed)

    @property
    def form_definition(self) -> str:
        assert self.parts
        arguments = [
            string_literal(self.name),
            long_string_literal(", ".join(part.entry for part in self.analysed), 4),
            string_literal(", ".join(self.parts.instance_of)),
            *([f"&class_{self.name}"] if self.has_struct else []),
        ]
        return wrapped(f"[[maybe_unused]] static cwrap::Form {self.form}{{", arguments, "};")

    @property
    def slots(self) -> range:
        first = self.analysed[0].slot if self.analysed else 0
        return range(first, first + len(self.analysed))

    def match(self, slot: str) -> str:
        """It suits as well as its worst part."""
        matches = ", ".join(part.type.match(str(part.slot)) for part in self.given) or "cwrap::Match::exact"
        rating = f"[&] {{ return cwrap::worst({{{matches}}}); }}"
        return f"cwrap::match_parts<{self.slots.stop}>(call, {slot}, {self.form}, {self.slots.start}, {rating})"

    def default(self, text: str) -> DefaultValue:
        raise Error(f"a {self.name} can only default to None", hint="write `default: NULL`, or give its parts defaults")

    def pack(self, value: str) -> str:
        return self.declared.pack(value)
