"""Explains a compiler's error about a declared member: its struct lacks it, or has it with another type.

The compiler itself speaks of the runtime's macros and templates, which set or read that member.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cwrap.analysis.binding import Role
from cwrap.analysis.composites import member_of
from cwrap.model.errors import Fault
from cwrap.model.keys import MEMBER
from cwrap.model.location import Location, place_of
from cwrap.model.text import names_in
from cwrap.pipeline.plan import Plan
from cwrap.toolchain.diagnostic_blocks import Diagnostic
from cwrap.types.descriptors import ARRAY

_NO_MEMBER = re.compile(r"""no member (?:named )?['‘"](?P<name>\w+)['’"]""")
_SUGGESTION = re.compile(r"did you mean ['‘](?P<name>\w+)['’]")
_ASSERTION = re.compile(r"""static.assert(?:ion)? failed(?::| with| due to requirement '.*':?) "?(?P<text>[^"]*)""")
_OWN_TYPE = "declare the type that the struct has"


class _Member(NamedTuple):
    """A place where a declaration names a member of a struct."""

    struct: str
    path: str
    name: str  # of what fills it, or of the field that it becomes
    at: Location
    named_at: Location
    if_missing: str  # a hint
    if_other_type: str = _OWN_TYPE


def _members(plan: Plan) -> Iterator[_Member]:
    for signature in plan.out.signatures:
        for field in (argument for argument in signature.option.arguments if argument.parent):
            binding, struct = signature.bindings[field.name], signature.bindings[field.parent].argument.ctype.base
            name, other_type = field.name.rpartition(".")[2], _OWN_TYPE
            if binding.role is Role.OUTPUT and binding.passing.by_address:
                other_type += f"; if C leaves the output in the member itself, write `{field.ctype.pointee} {name}`"
            missing = "name the member that it fills with `member`, or add `pass: false` if it fills none"
            yield _Member(struct, member_of(field), name, field.at, field.where(MEMBER), missing, other_type)
        for entry in (binding.descriptor.entry for binding in signature.bindings.values() if binding.descriptor):
            for path, value in entry.get(ARRAY).items() if isinstance(entry.get(ARRAY), Mapping) else ():
                at, hint = place_of(value, entry.at), "give `as` a descriptor that suits this array"
                missing = "the keys of `array` are C's names for the members"
                yield _Member(entry.ctype.base, path, value.strip(), at, place_of(path, at), missing, hint)
    for struct, read in plan.out.fields:
        yield _Member(struct, read.member, read.name, read.at, read.at, "give C's name for it with `member`")


def _members_at(error: Diagnostic, plan: Plan) -> list[_Member]:
    """Those that are declared on a line which the error names."""
    found: dict[Location, _Member] = {}
    places = error.places
    for member in _members(plan):
        if {(str(at.source.path), at.line) for at in (member.at, member.named_at)} & places:
            found.setdefault(member.at, member)
    return list(found.values())


def wrong_member(error: Diagnostic, plan: Plan) -> Fault | None:
    members = _members_at(error, plan) if error.is_about_a_member else []
    if missing := _NO_MEMBER.search(error.message):
        for member in members:
            if missing["name"] in names_in(member.path.replace(".", " ")):
                near = _SUGGESTION.search(error.message)
                hint = f"did you mean '{near['name']}'?" if near else member.if_missing
                return Fault(f"{member.struct} has no member '{missing['name']}'", member.named_at, hint)
    if not members or missing:
        return None
    member = members[0]
    assertion = _ASSERTION.search(error.message)
    if assertion and not assertion["text"].startswith("this member has items of another type"):
        named = [other for other in members if f"the field {other.path} " in assertion["text"]]
        return Fault(assertion["text"], (named or members)[0].at)
    what = f"'{member.name}' does not have the type of the member {member.path}"
    if len(members) > 1:
        what = "a field on this line does not have the type of its member"
    return Fault(what, member.at, member.if_other_type)
