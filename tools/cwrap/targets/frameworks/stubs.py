"""The annotations in the `.pyi` file of a framework's module, where even a scalar result is an array."""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.analysis.binding import Binding
from cwrap.analysis.interface import Result, tuple_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.pipeline.plan import Plan
from cwrap.targets.frameworks.kernels import category_of
from cwrap.targets.stubs import Stubs, Variant, optional
from cwrap.types.arrays import ArrayType


class FrameworkStubs(Stubs):
    def __init__(self, plan: Plan, array_type: str, accepted_array_type: str) -> None:
        super().__init__(plan)
        self.array_type, self.accepted_array_type = array_type, accepted_array_type

    def _accepted(self, binding: Binding) -> str:
        if binding.listed:
            return f"collections.abc.Sequence[{self._accepted(binding.item)}]"
        if binding.is_traced:
            return f"{category_of(binding)} | {self.accepted_array_type}"
        if binding.array or binding.looped:
            converts = not binding.in_place and (binding.looped or (binding.array and binding.array.casts))
            return "typing.Any" if converts else self.accepted_array_type
        if binding.enum or binding.chooser:
            return binding.type.annotation
        category = category_of(binding)
        return "str" if category == "char" else category

    def _returned(self, result: Result) -> str:
        if result.listed and isinstance(result.listed.item, ArrayType):
            return f"list[{self.array_type}]"
        return result.type.result_annotation if result.given and not result.array else self.array_type

    def variants(self, wrappers: list[WrapperBuilder]) -> Iterator[Variant]:
        for wrapper in wrappers:
            inputs = [parameter.binding for parameter in wrapper.signature.parameters if parameter.binding]
            annotations = [optional(self._accepted(binding), binding.nullable) for binding in inputs]
            results = [optional(self._returned(result), result.may_be_none) for result in wrapper.signature.results]
            yield Variant(wrapper, annotations, tuple_of(results))
