"""`pybind11:` types: objects of a class that pybind11 has bound."""

from __future__ import annotations

from cwrap.analysis.interface import Result
from cwrap.analysis.kind import Class, Kind
from cwrap.analysis.signature import Signature
from cwrap.model.ctype import CType
from cwrap.model.keys import Key
from cwrap.model.nodes import Module, Option, TypeEntry
from cwrap.model.text import unshadowed
from cwrap.pipeline.base_kind import ClassKind, guard_of, slot_of
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import ClassStub, Output
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.pointers import guard_with, refuse_null

PYBIND11 = Key(
    "pybind11", on="type", type=str, doc="The Python name of the class that pybind11 has bound for this type."
)
POLICY = "pybind11::return_value_policy"


class BoundKind(ClassKind):
    headers = ("cwrap/python/values/pybind11.h",)

    def __init__(self, ctype: CType, name: str) -> None:
        self.ctype = ctype
        self.cpp = ctype.cpp
        self.base = unshadowed(ctype.base)
        self.can_be_null = ctype.pointers > 0
        self.owner = Class(name, is_handle=False, cpp_class=ctype.base)

    def is_borrowed(self, has_free: bool) -> bool:
        return self.can_be_null and self.ctype.const

    def read(self, slot: str) -> str:
        return f'{"" if self.can_be_null else "*"}cwrap::read_bound<{self.base}>(call, {slot}, "{self.annotation}")'

    def match(self, slot: str) -> str:
        return f"call.passes(!call.given({slot}) || cwrap::is_bound<{self.base}>(call.object({slot})))"

    def pack(self, value: str) -> str:
        if self.can_be_null:
            return f"cwrap::bound_to_python({value}, {POLICY}::reference)"
        return f"cwrap::bound_to_python({value}, {POLICY}::{'copy' if self.ctype.reference else 'move'})"

    def pack_made(self, result: Result, signature: Signature) -> str:
        is_adopted = self.can_be_null and not result.borrowed
        made = (
            f"cwrap::adopt_bound({result.variable}, {guard_of(result)})" if is_adopted else self.pack(result.variable)
        )
        for kept in result.keeps:
            made = f"cwrap::keep_alive_bound(call, {made}, {slot_of(kept)})"
        return made


def _entry(ctype: CType, ctx: Context) -> TypeEntry | None:
    """One entry serves `T*`, `T&` and `T`."""
    spellings = (ctype, CType(ctype.base, pointers=1), CType(ctype.base)) if ctype.pointers < 2 else ()
    entry = next(filter(None, map(ctx.entry_for, spellings)), None)
    return entry if entry and entry.get(PYBIND11) else None


class BoundClasses(Plugin):
    keys = (PYBIND11,)

    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        entry = _entry(ctype, ctx)
        return BoundKind(ctype, entry.get(PYBIND11)) if entry else None

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        for result in signature.results:
            if isinstance(result.kind, BoundKind) and result.kind.can_be_null and not result.given:
                refuse_null(wrapper, result)
                if not result.borrowed:
                    guard_with(wrapper, result, f"delete {result.variable};")
        if signature.owner and not signature.owner.is_handle:
            for kept in signature.held_by_self:
                wrapper.body.add(Stage.COMMIT, f"cwrap::hold_in_bound(call, self, {slot_of(kept)});", kept.argument.at)

    def process_module(self, module: Module, out: Output) -> None:
        names = dict.fromkeys(entry.get(PYBIND11) for entry in module.types.values() if entry.get(PYBIND11))
        if names:
            out.sections["init"].insert(0, out.statement("cwrap::use_pybind11_exceptions();", None))
        for name in names:  # what pybind11 has bound is unknown here
            body = (
                "def __init__(self, *args: typing.Any, **kwargs: typing.Any) -> None: ...",
                "def __getattr__(self, name: str) -> typing.Any: ...",
            )
            out.classes.append(ClassStub(name, f"class {name}:", body))
