"""What the `jax` and `torch` targets share.

Such a module has C++ kernels, and Python that registers them with the framework. The Python is embedded in the C++,
so that the module is one binary and needs nothing of cwrap at run time.
"""

from __future__ import annotations

import abc
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cwrap.pipeline.functions import Function
from cwrap.pipeline.plan import Plan
from cwrap.pipeline.statements import Statement
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets import signatures
from cwrap.targets.base import Target
from cwrap.targets.embedding import runtime_file
from cwrap.targets.frameworks import descriptions
from cwrap.targets.frameworks.kernels import is_array, kernel_results
from cwrap.targets.frameworks.rules import FrameworkRules
from cwrap.targets.frameworks.shapes import shape_rule
from cwrap.targets.frameworks.stubs import FrameworkStubs
from cwrap.targets.layout import condition, file_context, in_file_order, marker
from cwrap.targets.listing import Listing, body, render, traced

_SHARED_MODULES = (
    "dtypes",
    "conditions",
    "ratings",
    "numbers",
    "lists",
    "promotion",
    "overloads",
    "flattening",
    "array_likes",
    "tracing",
    "errors",
    "registry",
)


class Kernel(NamedTuple):
    key: str
    function: str
    wrappers: list[Wrapper]  # it exists if one of them does


class Framework(Target):
    plugins = (FrameworkRules,)
    name: str  # of the target and its folder
    array_type: str  # in stubs
    accepted_array_type: str
    modules: tuple[str, ...]  # its own in embedded/, each after those that it imports

    @abc.abstractmethod
    def call_statements(self, wrapper: Wrapper) -> list[Statement]:
        """They declare `call`."""

    @abc.abstractmethod
    def entries(self, plan: Plan) -> dict[str, Any]:
        """Template variables: `kernels`, the functions that the embedded Python gets, and any others."""

    def schemas(self, function: Function) -> list[str]:
        """How the framework itself sees the function."""
        return []

    def sources(self, plan: Plan, name: str) -> dict[str, Listing]:
        context = {**file_context(plan, self.runtime), **self.entries(plan), "target": self.name}
        functions = [descriptions.describe(function, plan) for function in plan.functions]
        namespace = plan.module.name.replace(".", "_")
        python = render("frameworks/functions.py.j2", **context, functions=functions, namespace=namespace)
        context.update(items=self._items(plan, plan.functions), name=name, storage="static", python=python)
        return {f"{name}.cpp": render("frameworks/module.cpp.j2", **context, condition=condition)}

    def included_files(self, plan: Plan, name: str) -> dict[str, str]:
        return runtime_file(name, (*_SHARED_MODULES, *self.modules), f"module of the {self.name} target")

    def wrappers(self, plan: Plan, functions: Sequence[Function]) -> Listing:
        items = [item for item in self._items(plan, functions) if not isinstance(item, str)]
        rules: dict[tuple[str, ...], list[str]] = {}
        for function in functions:
            for wrapper in function.wrappers:
                rules.setdefault(tuple(shape_rule(wrapper, plan.wrappers).lines), []).append(f"wrap_{wrapper.symbol}")
        schemas = [schema for function in functions for schema in self.schemas(function)]
        return render("frameworks/shown.cpp.j2", items=items, target=self.name, schemas=schemas, rules=rules)

    def stub(self, plan: Plan) -> str:
        return FrameworkStubs(plan, self.array_type, self.accepted_array_type).render()

    def _items(self, plan: Plan, functions: Sequence[Function]) -> Iterator[str | dict[str, Any]]:
        for item in in_file_order(plan, functions):
            if isinstance(item, Statement):
                yield traced(item)
            elif isinstance(item, Wrapper):
                results = enumerate(kernel_results(item.signature, self.conventions))
                yield {
                    "symbol": item.symbol,
                    "guard": item.signature.condition,
                    "marker": marker(item),
                    "comment": signatures.heading(item.signature),
                    "signature": signatures.runtime_signature(item),
                    "body": body([*self.call_statements(item), *item.body.statements]),
                    "scalars": [
                        (at, each.kind.travelling(each.variable)) for at, each in results if not is_array(each)
                    ],
                }
