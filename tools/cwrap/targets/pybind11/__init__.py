"""The `pybind11` target: the cpython wrappers, for a module that the user's PYBIND11_MODULE owns.

The generated file has no module of its own. For the module `tensor`, it defines a function that the user calls:

    PYBIND11_MODULE(tensor, m) {
      pybind11::class_<Tensor>(m, "Tensor");
      cwrap_bind_tensor(m);
    }
"""

from __future__ import annotations

from cwrap.pipeline.plan import Plan
from cwrap.targets.cpython import CPython
from cwrap.targets.layout import file_context
from cwrap.targets.listing import Listing, render


class Pybind11(CPython):
    runtime = "pybind11.h"

    def sources(self, plan: Plan, name: str) -> dict[str, Listing]:
        context = {**file_context(plan, self.runtime), **self.contents(plan, plan.functions)}
        return {f"{name}.cpp": render("pybind11/module.cpp.j2", **context, name=name, storage="static")}


TARGET = Pybind11()
