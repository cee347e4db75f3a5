"""What the inputs and outputs of a loop are called in C++."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Result
from cwrap.model.scalars import Scalar


def element_of(binding: Binding) -> Scalar:
    element = binding.kind.element
    assert element
    return element


def struct_class(binding: Binding) -> str | None:
    element = element_of(binding)
    return f"class_{element.dtype}" if element.is_struct else None


def _stem(binding: Binding) -> str:
    """An argument may be called `result` too."""
    return binding.variable if binding.stem == "result" else binding.stem


def is_second(output: Binding) -> bool:
    """Whether it gathers an argument that is an input too."""
    return output.role is Role.OUTPUT and bool(output.array and output.array.copies)


def operand_name(binding: Binding, is_result: bool) -> str:
    return f"{'all' if is_result else 'each'}_{_stem(binding)}"


def stored_name(output: Binding) -> str:
    """The body's parameter for an output that is stored once the element is done."""
    return f"out_{_stem(output)}"


def gathered_result(result: Result) -> str:
    """A new reference."""
    assert result.gathered
    name = operand_name(result.gathered, is_result=True)
    if result.kind.cpp == "char":
        return f"loop.to_characters({name})"
    if pack := result.kind.pack_travelled("number"):
        return f"loop.to_python({name}, [](auto number) {{ return {pack}; }})"
    return f"loop.to_python({name})"
