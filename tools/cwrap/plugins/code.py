"""`code` and `init`: C++ of the module's own."""

from __future__ import annotations

import cwrap

CODE = cwrap.Key("code", on="module", type=list[cwrap.Code], doc="C++ placed before the wrappers.")
INIT = cwrap.Key(
    "init", on="module", type=list[cwrap.Code], doc="C++ run once at import, with `PyObject* module` in scope."
)
SPLIT = cwrap.Key(
    "split", on="module", type=bool, doc="Whether a large module without state in its headers may be several C++ files."
)


class ModuleCode(cwrap.Plugin):
    keys = (CODE, INIT, SPLIT)
    before = ("Transforms",)  # early, so that the code of other plugins can use what `code` defines

    def process_module(self, module: cwrap.Module, out: cwrap.Output) -> None:
        for code in filter(str.strip, module.get(CODE, ())):
            out.add("preamble", code)
        for code in filter(str.strip, module.get(INIT, ())):
            out.add("init", code)
