"""Explains a compiler's error about a field: its struct lacks the member, or has it with another type.

The compiler itself speaks of the runtime's macros and templates, which set that member.
"""

from __future__ import annotations

import re

from cwrap.analysis.composites import member_of
from cwrap.model.errors import Fault
from cwrap.model.keys import MEMBER
from cwrap.model.nodes import Argument
from cwrap.model.text import names_in
from cwrap.pipeline.plan import Plan
from cwrap.toolchain.diagnostic_blocks import Diagnostic

_NO_MEMBER = re.compile(r"""no member (?:named )?['‘"](?P<name>\w+)['’"]""")
_SUGGESTION = re.compile(r"did you mean ['‘](?P<name>\w+)['’]")
_ASSERTION = re.compile(r"""static.assert(?:ion)? failed(?::| with| due to requirement '.*':?) "?(?P<text>[^"]*)""")


def _fields_at(error: Diagnostic, plan: Plan) -> list[tuple[Argument, Argument]]:
    """The fields that are declared on a line which the error names, each with its struct."""
    found, places = {}, error.places
    for signature in plan.out.signatures:
        for field in (argument for argument in signature.option.arguments if argument.parent):
            at = field.where(MEMBER)
            if {(str(place.source.path), place.line) for place in (at, field.at)} & places:
                found[at] = field, signature.bindings[field.parent].argument
    return list(found.values())


def wrong_member(error: Diagnostic, plan: Plan) -> Fault | None:
    fields = _fields_at(error, plan)
    if missing := _NO_MEMBER.search(error.message):
        for field, struct in fields:
            if missing["name"] in names_in(member_of(field)):
                near = _SUGGESTION.search(error.message)
                hint = f"did you mean '{near['name']}'?" if near else "name the member that it fills with `member`"
                hint += "" if near else ", or add `pass: false` if it fills none"
                return Fault(f"{struct.ctype.base} has no member '{missing['name']}'", field.where(MEMBER), hint)
    if not fields or not error.is_about_a_member or missing:
        return None
    field = fields[0][0]
    if assertion := _ASSERTION.search(error.message):
        return Fault(assertion["text"], field.at)
    what = f"'{field.name.rpartition('.')[2]}' does not have the type of the member {member_of(field)}"
    if len(fields) > 1:
        what = "a field on this line does not have the type of its member"
    return Fault(what, field.at, "declare the type that the struct has")
