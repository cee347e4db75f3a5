"""What the `jax` and `torch` targets share.

A framework's module has two halves. The kernels are C++ wrappers, as on `cpython`, but without Python objects. The
Python in embedded/ registers those kernels with the framework, and gives it their shapes and gradients. That Python is
the same for every module, and this package prints a plan of each function for it to read:

    Overload(
        "softmax_float32",
        'softmax(x: float32[n]) -> float32[n]',
        parameters=[Parameter('x', 'array', 'float32', shape=('n',))],
        results=[Result('y', 'float32', shape=('n',))],
        returns=['y'],
        shapes=shapes_softmax,
    )

Both halves go into one C++ file, so that the module is one binary and needs nothing of cwrap at run time.

- `rules.py` refuses what a framework cannot express.
- `kernels.py` says what a kernel takes and gives, which both halves must agree on.
- `plans.py` prints the plans, and `shapes.py` the functions such as `shapes_softmax`.
- `stubs.py` gives the annotations of the `.pyi` file.
"""

from __future__ import annotations

import abc
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from cwrap.analysis.interface import Result
from cwrap.analysis.replay import declared_graph
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.text import LINE_WIDTH
from cwrap.pipeline.plan import Plan
from cwrap.targets import signatures
from cwrap.targets.base import Target
from cwrap.targets.conditions import condition, marker, only_if, sections
from cwrap.targets.embedding import runtime_file
from cwrap.targets.frameworks.kernels import is_array, kernel_results, pairing_of
from cwrap.targets.frameworks.plans import function_plan
from cwrap.targets.frameworks.rules import FRAMEWORK_RULES
from cwrap.targets.frameworks.shapes import ShapeRule
from cwrap.targets.frameworks.stubs import FrameworkStubs
from cwrap.targets.launchers import launcher_prototype
from cwrap.targets.layout import file_context, in_file_order
from cwrap.targets.listing import Listing, render, traced
from cwrap.targets.tree_printing import printed_body
from cwrap.tree.nodes import Statement


class Kernel(NamedTuple):
    """A C++ function whose address the embedded Python gets, to register it with the framework."""

    key: str  # under which Python finds it in KERNELS
    function: str  # its name in C++
    wrappers: list[WrapperBuilder]  # it is compiled if the preprocessor keeps any of these

    @property
    def row(self) -> str:
        """Its row in the table of kernels."""
        separator = " " if len(self.key + self.function) < LINE_WIDTH - 44 else "\n        "
        return only_if(f'    CWRAP_KERNEL_ENTRY("{self.key}",{separator}{self.function}),', condition(self.wrappers))


def _sections(items: Iterable[str | dict[str, Any]]) -> list[tuple[str, list[str | dict[str, Any]]]]:
    return sections(items, lambda item: None if isinstance(item, str) else item["guard"])


def _storing(position: int, scalar: Result) -> str:
    value = scalar.type.to_element(scalar.variable)
    if scalar.binding and scalar.when:
        return f"cwrap::set_result_if(call, {scalar.binding.when_variable}, {position}, {value});"
    return f"call.set_result({position}, {value});"


class Framework(Target):
    """A subclass says how a kernel reaches its arguments, and which kernels there are."""

    passes = (FRAMEWORK_RULES,)
    name: str  # of the target, of its folder of templates, and of its folder in embedded/
    array_type: str  # the annotation of an array that a function returns
    accepted_array_type: str  # the annotation of one that it takes

    @abc.abstractmethod
    def call_statements(self, wrapper: WrapperBuilder) -> list[Statement]:
        """The statements that open a kernel. They declare `call`, through which the wrapper's body reads and writes."""

    @abc.abstractmethod
    def entries(self, plan: Plan) -> dict[str, Any]:
        """Variables for the templates: `kernels`, a list of `Kernel`, and any that the target's own templates need."""

    def schemas(self, function: Function) -> list[str]:
        """The function's signatures in the framework's own notation, for `cwrap show`."""
        return []

    def sources(self, plan: Plan, name: str) -> dict[str, Listing]:
        context = {**file_context(plan, self.runtime), **self.entries(plan), "target": self.name}
        functions = [function_plan(function, plan.wrappers) for function in plan.functions]
        namespace = plan.module.name.replace(".", "_")
        python = render("frameworks/functions.py.j2", **context, functions=functions, namespace=namespace)
        context.update(
            sections=_sections(self._items(plan, plan.functions)), name=name, storage="static", python=python
        )
        return {f"{name}.cpp": render("frameworks/module.cpp.j2", **context)}

    def included_files(self, plan: Plan, name: str) -> dict[str, str]:
        return runtime_file(name, [f"{self.name}.registry"], f"module of the {self.name} target")

    def wrappers(self, plan: Plan, functions: Sequence[Function]) -> Listing:
        kernels = [item for item in self._items(plan, functions) if not isinstance(item, str)]
        users_by_rule: dict[tuple[str, ...], list[str]] = {}
        for function in functions:
            for wrapper in function.wrappers:
                rule = ShapeRule(wrapper, pairing_of(wrapper, plan.wrappers))
                users_by_rule.setdefault(tuple(rule.lines), []).append(f"wrap_{wrapper.symbol}")
        schemas = [schema for function in functions for schema in self.schemas(function)]
        return render(
            "frameworks/shown.cpp.j2",
            sections=_sections(kernels),
            target=self.name,
            schemas=schemas,
            rules=users_by_rule,
        )

    def stub(self, plan: Plan) -> str:
        return FrameworkStubs(plan, self.array_type, self.accepted_array_type).render()

    def _items(self, plan: Plan, functions: Sequence[Function]) -> Iterator[str | dict[str, Any]]:
        """What wrappers.cpp.j2 prints: the C++ that stands between declarations as text, and each kernel's parts."""
        for item in in_file_order(plan, functions):
            if isinstance(item, Statement):
                yield traced(item)
            elif isinstance(item, WrapperBuilder):
                yield self._kernel_parts(item)

    def _kernel_parts(self, wrapper: WrapperBuilder) -> dict[str, Any]:
        results = enumerate(kernel_results(wrapper.signature, self.conventions))
        return {
            "symbol": wrapper.symbol,
            "guard": wrapper.signature.condition,
            "marker": marker(wrapper),
            "comment": signatures.heading(wrapper.signature),
            "is_replayed": declared_graph(wrapper.signature),
            "launcher": launcher_prototype(wrapper),
            "signature": signatures.runtime_signature(wrapper),
            "body": printed_body([*self.call_statements(wrapper), *wrapper.tree]),
            # C writes an array straight into the framework's memory, but a scalar result must be stored afterwards.
            "scalars": [_storing(position, result) for position, result in results if not is_array(result)],
        }
