"""What the `jax` and `torch` targets share.

Such a module has a C++ half, the kernels, and a Python half, which registers them with the
framework. The Python half is a string inside the C++, so that the module is one file and needs
nothing of cwrap at run time.
"""

from __future__ import annotations

import abc
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cwrap.model.text import string_literal
from cwrap.pipeline.driver import Plan
from cwrap.pipeline.functions import Function
from cwrap.pipeline.statements import Statement
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets import signatures
from cwrap.targets.base import Target
from cwrap.targets.frameworks import descriptions
from cwrap.targets.frameworks.rules import FrameworkRules
from cwrap.targets.frameworks.stubs import FrameworkStubs
from cwrap.targets.layout import condition, file_context, in_file_order, marker
from cwrap.targets.listing import Listing, body, render, traced

_SHARED_FILES = ("dtypes", "numbers", "lists", "overloads", "tracing", "errors", "registry")
_OWN_IMPORT = re.compile(r"^from (?:cwrap\.\S+|__future__) import (?:\([^)]*\)|.*)\n", re.MULTILINE)


class Kernel(NamedTuple):
    key: str
    function: str
    wrappers: list[Wrapper]  # it exists if one of them does


class Framework(Target):
    plugins = (FrameworkRules,)
    name: str  # of the target and its folder
    array_type: str
    returns_written: bool  # an array that is written in place comes back as a new value
    runtime_files: tuple[str, ...]

    @abc.abstractmethod
    def call_statements(self, wrapper: Wrapper) -> list[str]:
        """The C++ that declares `call`."""

    @abc.abstractmethod
    def entries(self, plan: Plan) -> dict[str, Any]:
        """Template variables: `kernels`, the functions that the Python half gets, and any others."""

    def python_preamble(self, plan: Plan) -> str:
        """Python that the framework's runtime needs before the functions are defined."""
        return ""

    def sources(self, plan: Plan, name: str) -> dict[str, Listing]:
        context = {**file_context(plan, self.runtime), **self.entries(plan), "items": self._items(plan, plan.functions)}
        python = self._python_half(plan)
        shared = {"name": name, "storage": "static", "target": self.name, "python": python}
        return {f"{name}.cpp": render("frameworks/module.cpp.j2", **context, **shared, condition=condition)}

    def wrappers(self, plan: Plan, functions: Sequence[Function]) -> Listing:
        items = [item for item in self._items(plan, functions) if not isinstance(item, str)]
        return render("frameworks/wrappers.cpp.j2", items=items, target=self.name)

    def stub(self, plan: Plan) -> str:
        return FrameworkStubs(plan, self.array_type, self.returns_written).render()

    def _items(self, plan: Plan, functions: Sequence[Function]) -> Iterator[str | dict[str, Any]]:
        for item in in_file_order(plan, functions):
            if isinstance(item, Statement):
                yield traced(item)
            elif isinstance(item, Wrapper):
                made = descriptions.made(item, self.returns_written)
                yield {
                    "symbol": item.symbol,
                    "guard": item.guard,
                    "marker": marker(item),
                    "comment": signatures.origin(item),
                    "signature": signatures.runtime_signature(item),
                    "start": self.call_statements(item),
                    "body": body(item.statements),
                    "scalars": [
                        (position, each.converter.travelling(each.variable))
                        for position, each in enumerate(made)
                        if each.converter
                    ],
                }

    def _python_half(self, plan: Plan) -> str:
        folder = Path(__file__).parents[1]
        shared = [f"frameworks/half/{name}.py" for name in _SHARED_FILES]
        files = (*shared, *(f"{self.name}/{name}" for name in self.runtime_files))
        runtime = "\n\n".join(_OWN_IMPORT.sub("", (folder / file).read_text()) for file in files)
        functions = [descriptions.describe(function, plan, self.returns_written) for function in plan.functions]
        namespace = plan.module.name.replace(".", "_")
        context = {
            "runtime": runtime + self.python_preamble(plan),
            "functions": functions,
            "namespace": namespace,
            "target": self.name,
        }
        return str(render("frameworks/half.py.j2", **context))


def declared_at(wrapper: Wrapper) -> str:
    return string_literal(f"{wrapper.option.at.source.name}:{wrapper.option.at.line}")
