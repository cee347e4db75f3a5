"""Types declared with `via`, `check`, `unpack` and `pack`."""

from __future__ import annotations

import cwrap


def _code(name: str, doc: str) -> cwrap.Key:
    return cwrap.Key(name, on="type", type=cwrap.Code, doc=doc)


class CustomTypes(cwrap.Plugin):
    keys = (
        _code("via", "The scalar that the type travels as, on every target."),
        _code("check", "A condition on `$arg`, the `PyObject*` or the `via` scalar."),
        _code("unpack", "The C++ value of `$arg`."),
        _code("pack", "A new reference, or the `via` scalar, for the C++ value `$result`."),
        _code("allocate", "A new `PyObject*` for `output: true`. On a handle, a new pointer for that."),
        cwrap.Key("python_type", on="type", type=str, doc="The type's name in stubs and messages."),
    )
    before = ("Enums",)  # among the built-in families of types

    def get_type(self, ctype: cwrap.CType, ctx: cwrap.Context) -> cwrap.Type | None:
        entry = ctx.entry_for(ctype)
        if entry is None:
            return None
        given = {key.name: entry.get(key) for key in self.keys if entry.get(key) is not None}
        if entry.get("handle"):  # which has its own use for this key
            given.pop("allocate", None)
        return cwrap.Type(**given) if set(given) - {"python_type"} else None
