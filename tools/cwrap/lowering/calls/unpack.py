"""Unpack: reads each argument that the caller gives into its `arg_` variable."""

from __future__ import annotations

from typing import NamedTuple

from cwrap.analysis.arithmetic import default_with_variables
from cwrap.analysis.binding import Binding
from cwrap.analysis.composites import enclosing
from cwrap.analysis.keys import DEFAULT
from cwrap.lowering.expressions import check_bare_names, value_of
from cwrap.lowering.passes import Pass
from cwrap.lowering.user_code import variables_in
from cwrap.lowering.variables import after_init, declaration, declared_by, python_object
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error, located_at
from cwrap.model.location import Location
from cwrap.tree.stages import Stage
from cwrap.types.custom import ObjectType
from cwrap.types.traced import GpuNumberType


class DefaultCode(NamedTuple):
    cpp: str
    at: Location
    user_code: str = ""  # empty for a literal
    needs: tuple[str, ...] = ()

    @property
    def is_computed(self) -> bool:
        return bool(self.user_code or self.needs)


def _left_by_init(wrapper: WrapperBuilder, binding: Binding, member: str) -> DefaultCode:
    bindings = wrapper.signature.bindings
    value = (
        binding.type.convert(member, binding.name) if binding.number else f"static_cast<{binding.type.cpp}>({member})"
    )
    needs = tuple(map(after_init, enclosing(bindings[binding.argument.parent], bindings)))
    return DefaultCode(value, binding.argument.at, needs=needs)


def default_code(wrapper: WrapperBuilder, binding: Binding) -> DefaultCode | None:
    """C++ for an argument's default. There is none for None, since the runtime treats that as if it were given."""
    default = binding.default
    if default is None or default.is_none:
        return None
    if default.inits:
        return _left_by_init(wrapper, binding, default.text)
    text = binding.type.default(default.text).cpp
    if default.literal is not None:
        return DefaultCode(text, binding.argument.at)
    at = binding.argument.where(DEFAULT)
    with located_at(at):
        text = default_with_variables(text, binding, wrapper.signature.shapes, wrapper.ctx.c_names)
    return DefaultCode(value_of(binding, text, wrapper), at, text, tuple(variables_in(text)))


def unpack_object(binding: Binding, object_type: ObjectType, default: str | None = None) -> str:
    """A type with its own `check` and `unpack` is read in plain statements, which show the user's C++ as it is."""
    slot, condition, otherwise = binding.slot_in_cpp, "", ""
    if binding.nullable and binding.is_given:
        condition = f"!call.is_none({slot})"
        otherwise = "nullptr" if default is None else f"call.given({slot}) ? nullptr : {default}"
    elif default is not None:
        condition, otherwise = f"call.given({slot})", default
    lines = object_type.unpacking(binding.variable, slot, str(python_object(binding)), condition, otherwise)
    if binding.passing.instead is not None:
        lines.append(f"(void){binding.variable};")
    return "\n".join(lines)


def _reading(binding: Binding, default: str | None) -> str:
    if isinstance(binding.type, ObjectType):
        return unpack_object(binding, binding.type, default)
    accepted, slot = binding.accepted, binding.slot_in_cpp
    return declaration(binding, accepted.read(slot) if default is None else accepted.read_or_default(slot, default))


def _unpack(wrapper: WrapperBuilder, binding: Binding) -> None:
    stage, at, user_code = Stage.UNPACK, binding.argument.at, binding.type.user_code_in_read
    needs: tuple[str, ...] = ()
    if binding.array and user_code:
        check_bare_names(user_code, wrapper, at)
    if default := default_code(wrapper, binding):
        at, needs = default.at, default.needs
        user_code = f"{user_code}\n{default.user_code}" if default.user_code else user_code
    if isinstance(binding.type, GpuNumberType):  # it goes to the GPU that the arrays are on, so it waits for them
        given = (array for array in wrapper.signature.arrays if array.is_given and not array.defaults_to_zeros)
        stage, needs = Stage.ALLOCATE, tuple(array.view for array in given)
    code = _reading(binding, default.cpp if default else None)
    names_member = binding.default is not None and bool(binding.default.inits)  # which C's struct may lack
    blames, declares = bool(user_code) or names_member, declared_by(binding)
    wrapper.add(stage, code, at, declares=declares, needs=needs, user_code=user_code, blames_declaration=blames)


def _lower(wrapper: WrapperBuilder) -> None:
    for binding in wrapper.signature.bindings.values():
        # The passes Loops, Outputs, Callbacks and Parts read these four.
        is_read_elsewhere = binding.looped or binding.defaults_to_zeros or binding.callback or binding.composite
        if binding.is_given and not is_read_elsewhere:
            try:
                _unpack(wrapper, binding)
            except Error as error:
                wrapper.ctx.report.add(error, binding.argument.at)


UNPACK = Pass("Unpack", lower=_lower, is_essential=True)
