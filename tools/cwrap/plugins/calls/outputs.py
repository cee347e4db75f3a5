"""`output` and `workspace`: what the wrapper makes for the kernel to fill."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.keys import OUTPUT, VALUE, WORKSPACE
from cwrap.analysis.signature import Signature
from cwrap.model.errors import located_at
from cwrap.model.nodes import Option
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Expression, Name, Number
from cwrap.pipeline.declared_kinds import ObjectKind
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.steps import Allocate
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.array_kind import ArrayKind
from cwrap.plugins.calls.expressions import check_bare_names
from cwrap.plugins.types.handles import HandleKind


def _is_length(size: Expression, signature: Signature) -> bool:
    """Whether it is sure to be an int64_t that is not negative."""
    if not isinstance(size, Name):
        return isinstance(size, Number)
    variable = signature.shapes.variables.get(size.name)
    unsigned = [each.variable for each in signature.bindings.values() if each.integer and each.integer.kind == "uint"]
    return variable not in unsigned and any(each.variable == variable for each in signature.shapes.inferences)


def output_lengths(wrapper: Wrapper, binding: Binding) -> tuple[str, list[str]]:
    """The C++ list of an array's declared lengths, and the variables in it."""
    assert binding.array
    signature, lengths, needs = wrapper.signature, [], []
    for size in binding.array.shape.dimensions:
        length = to_cpp(size, signature.shapes.variables, binding.name)
        lengths.append(length if _is_length(size, signature) else f"call.extent({binding.slot}, {length})")
        needs += wrapper.body.variables_of(size)
    return f"{{{', '.join(lengths)}}}", needs


def _allocate_array(wrapper: Wrapper, binding: Binding, kind: ArrayKind) -> None:
    signature, shape = wrapper.signature, kind.array.shape
    lengths, needs = output_lengths(wrapper, binding)
    arguments = [str(binding.slot), lengths]
    if shape.batched and (first := signature.batch_source):
        arguments.append(f"{first.view}.batch_shape()")
        needs.append(first.view)
    if binding.defaults_to_zeros:
        check_bare_names(kind.written, wrapper, binding.argument.at)
        code = kind.declare_or_zeros(binding, arguments)
    elif binding.skippable:
        code = kind.declare_unless_skipped(binding, arguments)
    else:
        code = kind.declare(binding, "output" if binding.role is Role.OUTPUT else "workspace", arguments)
    wrapper.body.add(
        Stage.ALLOCATE,
        code,
        binding.argument.at,
        provides=(binding.view, binding.variable),
        needs=[name for name in needs if name not in (binding.view, binding.variable)],
        written=kind.written,
        located=True,
        step=Allocate(binding),
    )


def _allocate_object(wrapper: Wrapper, binding: Binding, kind: ObjectKind) -> None:
    at = binding.argument.at
    wrapper.body.add(Stage.PREPARE, kind.allocation(binding), at, written=str(kind.spec.allocate))
    with located_at(at):
        code = kind.unpack_allocated(binding)
    wrapper.body.add(Stage.UNPACK, code, at, provides=(binding.variable,), written=kind.written)


def _declare_scalar(wrapper: Wrapper, binding: Binding) -> None:
    kind, at = binding.kind, binding.argument.at
    if isinstance(kind, HandleKind) and kind.has_storage:
        storage = f"storage_{binding.stem}"
        code = f"cwrap::Storage<{kind.cpp}> {storage}(call);\n{kind.cpp} const {binding.variable} = {storage}.get();"
        wrapper.body.add(Stage.ALLOCATE, code, at, provides=(binding.variable,), located=True)
        return
    wrapper.body.add(Stage.ALLOCATE, f"{kind.cpp} {binding.variable}{{}};", at, provides=(binding.variable,))
    _refuse_single_byte(wrapper, binding)


def _refuse_single_byte(wrapper: Wrapper, binding: Binding) -> None:
    """In C, a pointer to a byte is nearly always a buffer."""
    kind, argument = binding.kind, binding.argument
    is_byte = (kind.travel and kind.travel.form == "char") or (binding.integer and binding.integer.bits == 8)
    if is_byte and not argument.ctype.reference and argument.generic is None:
        buffer = f"{argument.ctype.base} {argument.name}[n]"
        hint = f"for a buffer, give it a shape, as in `{buffer}`; for one byte, add `value: 0`"
        wrapper.ctx.report.error(f"the output '{binding.name}' has room for one byte", argument.at, hint)


class Outputs(Plugin):
    keys = (OUTPUT, WORKSPACE)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        for binding in wrapper.signature.bindings.values():
            if binding.role is not Role.OUTPUT and binding.role is not Role.WORKSPACE and not binding.defaults_to_zeros:
                continue
            if isinstance(binding.kind, ArrayKind):
                if not binding.looped:
                    _allocate_array(wrapper, binding, binding.kind)
            elif isinstance(binding.kind, ObjectKind) and binding.kind.allocates:
                _allocate_object(wrapper, binding, binding.kind)
            elif binding.argument.get(VALUE) is None and not binding.inferred:
                _declare_scalar(wrapper, binding)
