"""Declares the structs that a wrapper fills, sets their members, and reads back what C or a hook has left in them.

A struct with `fields` is filled after the hooks, which change the fields' own variables. A composite is whole as soon
as anything names it, so that a hook can read `arg_a.m` as it would of any struct.
"""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.composites import (
    enclosing,
    init_of,
    inits_of,
    is_embedded,
    is_read_back,
    is_struct_to_fill,
    member_in_cpp,
)
from cwrap.analysis.invocation import CallArgument, passed_for
from cwrap.analysis.keys import INIT, VALUE
from cwrap.analysis.signature import Signature
from cwrap.lowering.calls.c_call import user_argument
from cwrap.lowering.composites.members import set_from_argument, set_member
from cwrap.lowering.variables import after_init
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.keys import MEMBER
from cwrap.model.nodes import Argument
from cwrap.model.text import string_literal, unshadowed
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage


def structs_to_fill(signature: Signature) -> list[Binding]:
    return list(filter(is_struct_to_fill, signature.bindings.values()))


def declaring(wrapper: WrapperBuilder, struct: Binding) -> Iterator[Statement]:
    """The struct starts as zeros, and then gets its `init`. The variable of an embedded one refers to its member."""
    bindings, argument, cpp = wrapper.signature.bindings, struct.argument, struct.type.cpp
    place, *outer = (after_init(found) for found in enclosing(struct, bindings))
    lvalue = member_in_cpp(argument, bindings) if is_embedded(struct) else struct.variable
    code = f"[[maybe_unused]] {cpp}& {struct.variable} = {lvalue};" if is_embedded(struct) else f"{cpp} {lvalue}{{}};"
    declared = (struct.variable,) if is_embedded(struct) else (struct.variable, place)
    stage = Stage.ASSEMBLE if struct.composite else Stage.ALLOCATE  # a macro in a hook may set a member
    yield wrapper.statement(
        stage, code, argument.at, declares=declared, needs=outer, user_code=cpp, runs_no_python=True
    )
    if init := init_of(struct):
        code, at = f"(void){unshadowed(init)}(&{lvalue});", argument.where(INIT)
        yield wrapper.statement(stage, code, at, declares=(struct.variable, place), needs=outer, user_code=init)


def _keeps_initial_value(binding: Binding, signature: Signature) -> bool:
    """Whether it is an output whose member `init` has set, and to which the declaration gives no other first value."""
    has_first_value = binding.inferred or binding.argument.get(VALUE) is not None
    parent = signature.bindings[binding.argument.parent] if binding.argument.parent else None
    return bool(parent and is_read_back(binding) and not has_first_value and inits_of(parent, signature.bindings))


def _setting(wrapper: WrapperBuilder, field: Argument, passed: CallArgument) -> Statement:
    signature, bindings = wrapper.signature, wrapper.signature.bindings
    member, around = member_in_cpp(field, bindings), list(enclosing(bindings[field.parent], bindings))
    if passed.binding:
        code, needs = set_from_argument(member, passed.binding, goes_to_gpu=bool(signature.launch))
    else:
        code, needs = set_member(member, passed.label, user_argument(passed, wrapper)), []
    return wrapper.statement(
        Stage.ASSEMBLE,
        code,
        field.where(MEMBER) if passed.binding else passed.at,
        user_code=passed.user_code,
        blames_declaration=True,
        declares=tuple(struct.variable for struct in around if struct.composite),
        needs=[*map(after_init, around), *needs, *([around[-1].variable] if not around[-1].composite else [])],
        runs_no_python=passed.binding is not None,
    )


def filling(wrapper: WrapperBuilder) -> Iterator[Statement]:
    signature = wrapper.signature
    for field in (argument for argument in signature.option.arguments if argument.parent):
        binding, passed = signature.bindings[field.name], passed_for(field, signature)
        if len(passed) > 1:
            raise Error("a member takes one value", passed[0].at, "declare a field for each")
        is_there = (is_embedded(binding) and not field.repeats) or _keeps_initial_value(binding, signature)
        if passed and not is_there:
            yield _setting(wrapper, field, passed[0])


def _read_member(wrapper: WrapperBuilder, stage: Stage, binding: Binding) -> None:
    bindings = wrapper.signature.bindings
    member, conversion = member_in_cpp(binding.argument, bindings), binding.type.result_conversion(is_returned=True)
    if binding.number and binding.type.may_be_number:
        value = f"cwrap::members::converted<{binding.type.cpp}>(call, {string_literal(binding.name)}, {member})"
    else:
        value = f"{conversion}({member})" if conversion else f"static_cast<{binding.type.cpp}>({member})"
    code, at = f"{binding.variable} = {value};", binding.argument.where(MEMBER)
    needs = (binding.variable, *(struct.variable for struct in enclosing(bindings[binding.argument.parent], bindings)))
    wrapper.add(stage, code, at, needs=needs, blames_declaration=True, runs_no_python=True)


def read_back_outputs(wrapper: WrapperBuilder) -> None:
    """Handles come first, so that their guards free them if another member is refused."""
    outputs = filter(is_read_back, wrapper.signature.bindings.values())
    for binding in sorted(outputs, key=lambda output: not output.handle):
        _read_member(wrapper, Stage.RESUME, binding)


def read_back_after_hooks(wrapper: WrapperBuilder) -> None:
    """A hook may have changed `arg_a.m`, and the arrays must then be checked against the new value."""
    for binding in wrapper.signature.bindings.values():
        is_member = binding.argument.part_of and binding.argument.parent and binding.passing == (False, None)
        if is_member and binding.integer and binding.role is not Role.OUTPUT:
            _read_member(wrapper, Stage.RECHECK, binding)
