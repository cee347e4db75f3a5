"""Outputs: makes what the kernel is to fill, which is each argument with `output` or `workspace`."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.keys import OUTPUT, VALUE, WORKSPACE
from cwrap.analysis.signature import Signature
from cwrap.lowering.calls.unpack import unpack_object
from cwrap.lowering.expressions import check_bare_names
from cwrap.lowering.passes import Pass
from cwrap.lowering.variables import declaration, declared_by
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import located_at
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Expression, Name, Number
from cwrap.model.text import indent, string_literal, wrapped
from cwrap.tree.stages import Stage
from cwrap.tree.steps import Allocate
from cwrap.types.arrays import ArrayType
from cwrap.types.custom import ObjectType


def _is_valid_length(size: Expression, signature: Signature) -> bool:
    """Whether it needs no check, as a literal or the length of another array does not."""
    if not isinstance(size, Name):
        return isinstance(size, Number)
    variable = signature.shapes.variables.get(size.name, "")
    binding = signature.binding_of(variable)
    is_unsigned = binding is not None and binding.integer is not None and binding.integer.kind == "uint"
    return not is_unsigned and any(inference.variable == variable for inference in signature.shapes.inferences)


def output_lengths(wrapper: WrapperBuilder, binding: Binding) -> tuple[str, list[str]]:
    """The C++ list of an array's declared lengths, and the variables that it needs."""
    assert binding.array
    signature, lengths, needs = wrapper.signature, [], []
    for size in binding.array.shape.dimensions:
        length = to_cpp(size, signature.shapes.variables, binding.name)
        lengths.append(length if _is_valid_length(size, signature) else f"call.extent({binding.slot}, {length})")
        needs += wrapper.variables_of(size)
    return f"{{{', '.join(lengths)}}}", needs


def _order_of(source: Binding) -> str:
    """C++ for the order of an input's axes. It is that of the caller's own array, even where C gets a copy."""
    assert source.array
    if not source.array.converts:
        return f"call.order_of({source.view})"
    return f"call.order_as_given<{'cwrap::OnCuda' if source.is_on_gpu else ''}>({source.slot})"


def _new_view(binding: Binding, array: ArrayType, lengths: str, batch: list[str], like: Binding | None) -> str:
    """C++ for the view of the new array. `batch` has the shape of its `...`, if it has one."""
    slot, is_workspace = str(binding.slot), binding.role is Role.WORKSPACE
    request = array.request(allocates=binding.defaults_to_zeros)
    method = "workspace" if is_workspace else "output_like" if like else "output"
    start = f"{array.supplier(is_workspace)}.{method}<{request}>("
    arguments = [slot, *([_order_of(like)] if like else []), lengths, *batch]
    if binding.defaults_to_zeros:
        return f"call.is_none({slot})\n{wrapped(f'    ? {start}', arguments, ')')}\n    : {array.read(slot)}"
    if binding.skippable:
        skipped = wrapped(f"    ? cwrap::skip_output<{request}>(", ["call", slot, *batch], ")")
        return f"call.is_skipped({slot})\n{skipped}\n{wrapped(f'    : {start}', arguments, ')')}"
    return wrapped(start, arguments, ")", margin=len(f"auto {binding.view} = ;"))


def _unless_absent(binding: Binding, array: ArrayType, new_view: str, batch: list[str]) -> str:
    """For an array with `when`. The lengths of an absent one are not computed, so they need not make sense."""
    assert binding.when
    slot = str(binding.slot)
    if binding.role is Role.WORKSPACE:
        absent = f"cwrap::absent_view<{array.view_arguments}>({slot})"
    else:
        request = f"{array.view_arguments}, cwrap::OnCuda" if array.is_on_gpu else array.view_arguments
        arguments = ["call", slot, string_literal(binding.when.text), *batch]
        absent = wrapped(f"cwrap::absent_output<{request}>(", arguments, ")", margin=6)
    return f"{binding.when_variable}\n" + indent(f"? {new_view}\n: {absent}", " " * 4)


def _allocate_array(wrapper: WrapperBuilder, binding: Binding, array: ArrayType) -> None:
    lengths, needs = output_lengths(wrapper, binding)
    batch = []
    if array.shape.batched and (source := wrapper.signature.batch_source):
        batch = [f"{source.view}.batch_shape()"]
        needs.append(source.view)
    like = wrapper.signature.bindings.get(array.like)
    if like and not like.defaults_to_zeros:  # such an input is itself read at this stage, and its order needs no view
        needs.append(like.view)
    if binding.defaults_to_zeros:
        check_bare_names(array.user_code_in_read, wrapper, binding.argument.at)
    new_view = _new_view(binding, array, lengths, batch, like)
    if binding.when:
        new_view = _unless_absent(binding, array, new_view, batch)
        needs.append(binding.when_variable)
    wrapper.add(
        Stage.ALLOCATE,
        declaration(binding, new_view),
        binding.argument.at,
        declares=declared_by(binding),
        needs=[name for name in needs if name not in declared_by(binding)],
        user_code=array.user_code_in_read,
        blames_declaration=True,
        step=Allocate(binding),
    )


def _allocate_object(wrapper: WrapperBuilder, binding: Binding, object_type: ObjectType) -> None:
    """The type's `allocate` makes a Python object, unless `out=` has one. It is then unpacked like an input."""
    at, allocate = binding.argument.at, str(object_type.templates.allocate)
    making = f"[&] {{ return (PyObject*)({allocate.strip()}); }}"
    code = f"cwrap::Object object_{binding.stem} = call.object_output({binding.slot}, {making});"
    wrapper.add(Stage.PREPARE, code, at, user_code=allocate)
    with located_at(at):
        code = unpack_object(binding, object_type)
    wrapper.add(Stage.UNPACK, code, at, declares=(binding.variable,), user_code=object_type.user_code_in_read)


def _allocate_storage(wrapper: WrapperBuilder, binding: Binding) -> None:
    """Zeroed memory for the struct behind a new handle, which C then initialises."""
    cpp, storage = binding.type.cpp, f"storage_{binding.stem}"
    code = f"cwrap::Storage<{cpp}> {storage}(call);\n{cpp} const {binding.variable} = {storage}.get();"
    wrapper.add(Stage.ALLOCATE, code, binding.argument.at, declares=(binding.variable,), blames_declaration=True)


def _declare_single_value(wrapper: WrapperBuilder, binding: Binding) -> None:
    argument, form = binding.argument, binding.type.framework_form
    wrapper.add(
        Stage.ALLOCATE, f"{binding.type.cpp} {binding.variable}{{}};", argument.at, declares=(binding.variable,)
    )
    # In C, a pointer to a byte is nearly always a buffer, which one byte would not hold.
    is_byte = (form and form.category == "char") or (binding.integer and binding.integer.bits == 8)
    if is_byte and not argument.ctype.reference and argument.generic is None:
        buffer = f"{argument.ctype.base} {argument.name}[n]"
        hint = f"for a buffer, give it a shape, as in `{buffer}`; for one byte, add `value: 0`"
        wrapper.ctx.report.error(f"the output '{binding.name}' has room for one byte", argument.at, hint)


def _lower(wrapper: WrapperBuilder) -> None:
    for binding in wrapper.signature.bindings.values():
        if binding.role not in (Role.OUTPUT, Role.WORKSPACE) and not binding.defaults_to_zeros:
            continue
        if binding.array:
            if not binding.looped:  # a loop allocates its outputs for all the elements at once
                _allocate_array(wrapper, binding, binding.array)
        elif isinstance(binding.type, ObjectType) and binding.type.can_be_supplied:
            _allocate_object(wrapper, binding, binding.type)
        elif binding.argument.get(VALUE) is not None or binding.inferred:
            continue  # it has a first value, and the pass that gives it one declares it
        elif binding.handle and binding.handle.is_allocated:
            continue  # the pass Handles makes it, along with its guard
        elif binding.handle and binding.handle.has_storage:
            _allocate_storage(wrapper, binding)
        else:
            _declare_single_value(wrapper, binding)


OUTPUTS = Pass("Outputs", keys=(OUTPUT, WORKSPACE), lower=_lower)
