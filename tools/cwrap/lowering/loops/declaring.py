"""The statements that read a loop's inputs and make its outputs, and those that store each element's results.

`declare_input` and `declare_output` each return the declaration of their operand's parameter in the loop's lambda.
"""

from __future__ import annotations

from dataclasses import replace

from cwrap.analysis.binding import Binding, Role
from cwrap.lowering.calls.outputs import output_lengths
from cwrap.lowering.calls.unpack import default_code
from cwrap.lowering.loops.operands import element_parameter, input_operand, output_operand, output_parameter
from cwrap.lowering.variables import attribute_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.text import wrapped
from cwrap.tree.stages import Stage
from cwrap.tree.steps import Allocate
from cwrap.types.arrays import ArrayType


def _struct_class(binding: Binding) -> str | None:
    element = binding.element
    return f"class_{element.dtype}" if element and element.is_struct else None


def _operand(name: str, method: str, arguments: list[str], binding: Binding) -> str:
    """Declares an operand as `loop.method(slot, arguments)`."""
    if struct_class := _struct_class(binding):  # `each` has an overload for structs, and the others take a pointer
        arguments = [*arguments, struct_class if method.startswith("each<") else f"&{struct_class}"]
    return wrapped(f"auto {name} = loop.{method}(", [str(binding.slot), *arguments], ");")


def _with_view(code: str, binding: Binding, operand: str) -> str:
    """Outside the lambda, the view of an operand has the shape of one element's array."""
    return f"{code}\n[[maybe_unused]] auto& {binding.view} = {operand}.view;"


def _declare_input_array(wrapper: WrapperBuilder, binding: Binding, array: ArrayType) -> str:
    operand = input_operand(binding)
    code = _operand(operand, f"each_array<{array.request(binding.may_be_null)}>", [], binding)
    wrapper.add(Stage.UNPACK, _with_view(code, binding, operand), binding.argument.at, declares=(binding.view,))
    return f"{array.cpp} {binding.variable}"


def from_element(binding: Binding) -> str:
    """The statement that makes an input's variable of the lambda's parameter, or "" if the two are one."""
    value = binding.type.from_element(element_parameter(binding), binding.name)
    return value and f"{attribute_of(binding)}{binding.type.cpp} {binding.variable} = {value};"


def declare_input(wrapper: WrapperBuilder, binding: Binding) -> str:
    if binding.array:
        return _declare_input_array(wrapper, binding, binding.array)
    cpp, at, variable = binding.type.cpp, binding.argument.at, binding.variable
    parameter = variable
    if binding.element and from_element(binding):
        cpp, parameter = binding.element.cpp, element_parameter(binding)
    operand, default = input_operand(binding), default_code(wrapper, binding)
    literal = [binding.type.to_element(default.cpp)] if default and not default.is_computed else []
    method = f"each<{cpp}{', cwrap::Nullable' if binding.nullable else ''}>"
    wrapper.add(Stage.UNPACK, _operand(operand, method, literal, binding), at, blames_declaration=bool(literal))
    if default and default.is_computed:  # a computed default may differ between elements
        code = f"if (!{operand}.is_given()) {variable} = {default.cpp};"
        needs, user_code = default.needs, default.user_code
        wrapper.add(Stage.COMPUTE, code, default.at, declares=(variable,), needs=needs, user_code=user_code)
    if binding.integer and binding.integer.is_packed:  # it comes as a whole byte, so its range is checked here
        wrapper.add(Stage.VALIDATE, f"{binding.type.convert(variable, binding.name)};", at, needs=(variable,))
    return f"{cpp} {parameter}"


def _declare_returned_copies(wrapper: WrapperBuilder, output: Binding, array: ArrayType) -> str:
    """For an input with `copy` and `output`. Each element works on a private copy, which is then stored."""
    at, parameter = output.argument.at, output_parameter(output)
    request = replace(array, converts=False, copies=False, zeroed=False).request(output.may_be_null)
    shape = f"cwrap::Shape{{{output.view}.shape, {output.view}.ndim}}"
    code = _operand(output_operand(output), f"each_output_array<{request}>", [shape], output)
    wrapper.add(Stage.CHECK_OVERLAP, code, at)
    wrapper.add(Stage.STORE, f"cwrap::copy_element({parameter}, {output.view});", at, needs=(output.view,))
    return f"{array.cpp} {parameter}"


def _declare_output_array(wrapper: WrapperBuilder, output: Binding, array: ArrayType) -> str:
    """The kernel fills each element's part of the output directly."""
    operand, (lengths, needs) = output_operand(output), output_lengths(wrapper, output)
    code = _operand(operand, f"each_output_array<{array.request(output.may_be_null)}>", [lengths], output)
    wrapper.add(
        Stage.CHECK_OVERLAP,
        _with_view(code, output, operand),
        output.argument.at,
        declares=(output.view,),
        needs=["loop", *(name for name in needs if name != output.view)],
        blames_declaration=True,
        step=Allocate(output),
    )
    return f"{array.cpp} {output.variable}"


def _store(output: Binding, value: str, element_cpp: str) -> str:
    parameter = output_parameter(output)
    if struct_class := _struct_class(output):
        return f"cwrap::store_struct({parameter}, {value}, {struct_class});"
    return f"{parameter} = {value};" if output.number else f"{parameter} = static_cast<{element_cpp}>({value});"


def declare_output(wrapper: WrapperBuilder, output: Binding) -> str:
    if array := output.array:
        declare = _declare_returned_copies if array.copies else _declare_output_array
        return declare(wrapper, output, array)
    assert output.element
    at, cpp, c_result = output.argument.at, output.element.cpp, wrapper.signature.c_result
    method = f"each_output<{cpp}, /* char */ true>" if output.type.cpp == "char" else f"each_output<{cpp}>"
    wrapper.add(Stage.CHECK_OVERLAP, _operand(output_operand(output), method, [], output), at)
    is_pointer = output.variable == "result" and c_result is not None and c_result.by_address
    value = output.type.to_element("*result" if is_pointer else output.variable)
    wrapper.add(Stage.STORE, _store(output, value, cpp), at, needs=(output.variable,))
    return f"{cpp}& {output_parameter(output)}"


def clear_workspaces(wrapper: WrapperBuilder) -> None:
    """The elements share each workspace, and each must find it as a single call would."""
    for binding in wrapper.signature.arrays:
        array = binding.array
        if binding.role is Role.WORKSPACE and array and (array.zeroed or array.element.is_packed):
            guard = f"if ({binding.when_variable}) " if binding.when else ""
            code = f"{guard}cwrap::fill_with_zeros({binding.view});"
            wrapper.add(Stage.COMPUTE, code, binding.argument.at, first=True)
