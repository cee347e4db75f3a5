"""What the inputs and outputs of a loop are called in C++."""

from __future__ import annotations

from cwrap.analysis.binding import Binding
from cwrap.analysis.interface import Result


def _stem(binding: Binding) -> str:
    """An argument may be called `result` too, so the variables tell the two apart."""
    return binding.variable if binding.stem == "result" else binding.stem


def input_operand(binding: Binding) -> str:
    return f"each_{_stem(binding)}"


def element_parameter(binding: Binding) -> str:
    """The lambda's parameter for one element of an input, if C needs that in another type."""
    return f"element_{_stem(binding)}"


def output_operand(binding: Binding) -> str:
    return f"all_{_stem(binding)}"


def output_parameter(binding: Binding) -> str:
    """The lambda's parameter for one element of an output, which is written when that element is done."""
    return f"out_{_stem(binding)}"


def pack_gathered(result: Result) -> str:
    """C++ that makes the Python object of a result: an array, or one value if no input was an array."""
    assert result.gathered
    operand = output_operand(result.gathered)
    if result.type.cpp == "char":
        return f"loop.to_characters({operand})"
    if pack := result.type.pack_element("number"):
        return f"loop.to_python({operand}, [](auto number) {{ return {pack}; }})"
    return f"loop.to_python({operand})"
