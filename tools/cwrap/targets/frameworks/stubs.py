"""The annotations of a framework's module."""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.pipeline.driver import Plan
from cwrap.pipeline.plan import Binding
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets.frameworks.descriptions import kind_of, returned
from cwrap.targets.signatures import combined
from cwrap.targets.stubs import Stubs, Variant, optional


class FrameworkStubs(Stubs):
    def __init__(self, plan: Plan, array_type: str, returns_written: bool) -> None:
        super().__init__(plan)
        self.array_type, self.returns_written = array_type, returns_written

    def _accepted(self, binding: Binding) -> str:
        if binding.array:
            return (
                "typing.Any" if binding.array.converts else self.array_type.replace("jax.Array", "jax.typing.ArrayLike")
            )
        assert binding.converter
        return binding.converter.annotation if binding.converter.enum else kind_of(binding).replace("char", "str")

    def variants(self, wrappers: list[Wrapper]) -> Iterator[Variant]:
        for wrapper in wrappers:
            annotations = [
                optional(self._accepted(p.binding), p.binding.nullable) for p in wrapper.parameters if p.binding
            ]
            results = [
                optional(
                    each.converter.result_annotation if each.given and each.converter else self.array_type,
                    each.optional,
                )
                for each in returned(wrapper, self.returns_written)
            ]
            yield Variant(wrapper.parameters, annotations, combined(results))
