"""The `cpython` target: an ordinary extension module, whose functions use the vectorcall convention.

Each overload becomes one C++ function (wrappers.py):

    static PyObject* wrap_axpy(PyObject*, PyObject* const* args, Py_ssize_t nargs, PyObject* kwnames) try { ... }

A function with several overloads also gets a dispatcher (dispatchers.py), and tables.py lists the functions for Python.
A large module is split over several files, so that they compile in parallel.
"""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import Any

from cwrap.lowering.functions import Function
from cwrap.pipeline.plan import Plan
from cwrap.targets.base import Target
from cwrap.targets.cpython import loops, stubs, tables
from cwrap.targets.cpython.wrappers import sections_of
from cwrap.targets.embedding import runtime_file
from cwrap.targets.layout import file_context, in_file_order
from cwrap.targets.listing import Listing, render
from cwrap.tree.nodes import Statement

WRAPPERS_PER_FILE = 400


class CPython(Target):
    runtime = "cpython.h"

    def sources(self, plan: Plan, name: str) -> dict[str, Listing]:
        main, *parts = self._split(plan)
        shared = {
            **file_context(plan, self.runtime),
            "name": name,
            "storage": "inline" if parts else "static",  # all the files must share the module's variables
        }
        files = {
            f"{name}.cpp": render("cpython/module.cpp.j2", **shared, **self.contents(plan, main), parts=len(parts))
        }
        for number, functions in enumerate(parts, 1):
            files[f"{name}.part{number}.cpp"] = render(
                "cpython/part.cpp.j2", **shared, **self.contents(plan, functions), part=number
            )
        return files

    def included_files(self, plan: Plan, name: str) -> dict[str, str]:
        if not any(map(loops.has_loop, plan.functions)):
            return {}
        return runtime_file(name, ("loops.foreign_arrays", "loops.ufuncs"), "module with `vectorize`")

    def wrappers(self, plan: Plan, functions: Sequence[Function]) -> Listing:
        items = [item for item in in_file_order(plan, functions) if not isinstance(item, Statement)]
        return render("cpython/wrappers.cpp.j2", sections=sections_of(items))

    def stub(self, plan: Plan) -> str:
        return stubs.CPythonStubs(plan).render()

    def contents(self, plan: Plan, functions: Sequence[Function]) -> dict[str, Any]:
        """The variables of body.cpp.j2, for a file that has these functions."""
        sections = sections_of(in_file_order(plan, functions))
        return {"sections": sections, "tables": tables.method_tables(functions), "loops": tables.loop_rows(functions)}

    def _split(self, plan: Plan) -> list[list[Function]]:
        """The functions of the main file, then those of each further one."""
        # Every file repeats the preamble, which would multiply its definitions and its state.
        allowed = plan.module.get("split", not plan.out.preamble) and not plan.module.passages
        if not allowed or plan.out.has_static_data or len(plan.wrappers) <= WRAPPERS_PER_FILE:
            return [plan.functions]
        # A hash of its name chooses each function's file, and the count is a power of two, which seldom changes. So
        # adding or editing a function recompiles only one file.
        count = 2 ** (len(plan.wrappers) // WRAPPERS_PER_FILE).bit_length()
        files: list[list[Function]] = [[] for _ in range(count)]
        for function in plan.functions:
            stays_in_main = function.owner or function.wrappers[0].signature.registered or loops.has_loop(function)
            files[0 if stays_in_main else zlib.crc32(function.name.encode()) % count].append(function)
        return files


TARGET = CPython()
