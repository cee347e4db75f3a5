"""`code` and `init`: C++ of the module's own."""

from __future__ import annotations

from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Module
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin

CODE = Key("code", on="module", type=list[Code], doc="C++ placed before the wrappers.")
INIT = Key("init", on="module", type=list[Code], doc="C++ run once at import, with `PyObject* module` in scope.")
SPLIT = Key("split", on="module", type=bool, doc="Whether a large module may be compiled as several C++ files.")


class ModuleCode(Plugin):
    keys = (CODE, INIT, SPLIT)

    def process_module(self, module: Module, out: Output) -> None:
        for code in filter(str.strip, module.get(CODE, ())):
            out.add("preamble", code)
        for code in filter(str.strip, module.get(INIT, ())):
            out.add("init", code)
