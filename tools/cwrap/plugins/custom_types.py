"""Types declared with `check`, `unpack` and `pack`."""

from __future__ import annotations

from cwrap.model.ctype import CType
from cwrap.model.keys import Code, Key
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.types import Type


class CustomTypes(Plugin):
    keys = (
        Key("via", on="type", type=Code, doc="The scalar that the type travels as, on every target."),
        Key("check", on="type", type=Code, doc="A condition on `$arg`, the `PyObject*` or the `via` scalar."),
        Key("unpack", on="type", type=Code, doc="The C++ value of `$arg`."),
        Key("pack", on="type", type=Code, doc="A new reference, or the `via` scalar, for the C++ value `$result`."),
        Key("allocate", on="type", type=Code, doc="A new `PyObject*` for `output: true`."),
        Key("python_type", on="type", type=str, doc="The type's name in stubs and messages."),
    )

    def get_type(self, ctype: CType, ctx: Context) -> Type | None:
        entry = ctx.entry_for(ctype)
        given = {key.name: entry.get(key) for key in self.keys if entry.get(key) is not None} if entry else {}
        return Type(**given) if set(given) - {"python_type"} else None
