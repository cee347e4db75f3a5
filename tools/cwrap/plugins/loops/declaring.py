"""The statements that read a loop's inputs and make its outputs, and those that store each element's results."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.model.text import wrapped
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.steps import Allocate
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.array_kind import ArrayKind
from cwrap.plugins.calls.outputs import output_lengths
from cwrap.plugins.calls.unpack import default_value
from cwrap.plugins.loops.operands import element_of, is_second, operand_name, stored_name, struct_class


def _declaration(name: str, method: str, arguments: list[str], binding: Binding) -> str:
    if record := struct_class(binding):
        arguments = [*arguments, record if method.startswith("each<") else f"&{record}"]
    return wrapped(f"auto {name} = loop.{method}(", [str(binding.slot), *arguments], ");")


def _declare_array(wrapper: Wrapper, binding: Binding, kind: ArrayKind) -> str:
    name = operand_name(binding, is_result=False)
    code = _declaration(name, f"each_array<{kind.request(binding)}>", [], binding)
    code += f"\n[[maybe_unused]] auto& {binding.view} = {name}.view;"
    wrapper.body.add(Stage.UNPACK, code, binding.argument.at, provides=(binding.view,))
    return f"{kind.cpp} {binding.variable}"


def declare_input(wrapper: Wrapper, binding: Binding) -> str:
    """Gives the declaration of its parameter in the loop's body."""
    kind, body, at, variable = binding.kind, wrapper.body, binding.argument.at, binding.variable
    if isinstance(kind, ArrayKind):
        return _declare_array(wrapper, binding, kind)
    name, default = operand_name(binding, is_result=False), default_value(wrapper, binding)
    fallback = [default.cpp] if default and not default.written else []
    method = f"each<{kind.cpp}{', cwrap::Nullable' if binding.nullable else ''}>"
    body.add(Stage.UNPACK, _declaration(name, method, fallback, binding), at, located=bool(fallback))
    if default and default.written:
        code = f"if (!{name}.is_given()) {variable} = {default.cpp};"
        body.add(Stage.COMPUTE, code, default.at, provides=(variable,), needs=default.needs, written=default.written)
    if kind.number and kind.number.is_packed:
        body.add(Stage.VALIDATE, f"{kind.narrowed(variable, binding.name)};", at, needs=(variable,))
    return f"{kind.cpp} {variable}"


def _declare_output_array(wrapper: Wrapper, output: Binding, kind: ArrayKind) -> str:
    name, body, at = operand_name(output, is_result=True), wrapper.body, output.argument.at
    if is_second(output):
        request = ArrayKind(output.argument.ctype, kind.array._replace(converts=False, copies=False, zeroed=False))
        shape = f"cwrap::Shape{{{output.view}.shape, {output.view}.ndim}}"
        body.add(
            Stage.CHECK_OVERLAP,
            _declaration(name, f"each_output_array<{request.request(output)}>", [shape], output),
            at,
        )
        store = f"cwrap::copy_element({stored_name(output)}, {output.view});"
        body.add(Stage.STORE, store, at, needs=(output.view,))
        return f"{kind.cpp} {stored_name(output)}"
    lengths, needs = output_lengths(wrapper, output)
    code = _declaration(name, f"each_output_array<{kind.request(output)}>", [lengths], output)
    code += f"\n[[maybe_unused]] auto& {output.view} = {name}.view;"
    needs = ["loop", *(each for each in needs if each != output.view)]
    body.add(Stage.CHECK_OVERLAP, code, at, provides=(output.view,), needs=needs, located=True, step=Allocate(output))
    return f"{kind.cpp} {output.variable}"


def declare_output(wrapper: Wrapper, output: Binding) -> str:
    """Gives the declaration of its parameter in the loop's body."""
    kind, at, c_result = output.kind, output.argument.at, wrapper.signature.c_result
    if isinstance(kind, ArrayKind):
        return _declare_output_array(wrapper, output, kind)
    cpp, stored = element_of(output).cpp, stored_name(output)
    method = f"each_output<{cpp}, /* char */ true>" if kind.cpp == "char" else f"each_output<{cpp}>"
    code = _declaration(operand_name(output, is_result=True), method, [], output)
    wrapper.body.add(Stage.CHECK_OVERLAP, code, at)
    is_pointer = output.variable == "result" and c_result is not None and c_result.by_address
    value = kind.travelling("*result" if is_pointer else output.variable)
    store = f"{stored} = {value};" if kind.number else f"{stored} = static_cast<{cpp}>({value});"
    if record := struct_class(output):
        store = f"cwrap::store_struct({stored}, {value}, {record});"
    wrapper.body.add(Stage.STORE, store, at, needs=(output.variable,))
    return f"{cpp}& {stored}"


def renew_workspaces(wrapper: Wrapper) -> None:
    for binding in wrapper.signature.arrays:
        if (
            binding.role is Role.WORKSPACE
            and binding.array
            and (binding.array.zeroed or binding.array.element.is_packed)
        ):
            code = f"cwrap::fill_with_zeros({binding.view});"
            wrapper.body.add_first(Stage.COMPUTE, code, binding.argument.at)
