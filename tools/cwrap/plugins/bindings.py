"""Finds each argument's type, and its role: where its value comes from."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.nodes import Argument, Option
from cwrap.model.text import python_name
from cwrap.pipeline.context import Context
from cwrap.pipeline.converter import Converter
from cwrap.pipeline.driver import Abandon
from cwrap.pipeline.plan import Binding, Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays import CONVERT, COPY, LAYOUT, UNINITIALIZED, array_type
from cwrap.plugins.call import PASS
from cwrap.plugins.outputs import OUTPUT, WORKSPACE
from cwrap.plugins.parameters import DEFAULT, NULLABLE
from cwrap.plugins.values import VALUE

_ONLY_FOR_ARRAYS = (LAYOUT, CONVERT, COPY, WORKSPACE, UNINITIALIZED)


def _refuse(argument: Argument, keys: tuple[Key, ...], reason: str) -> None:
    for key in keys:
        if argument.get(key) not in (None, False):
            raise Error(
                f"`{key.name}` cannot apply to '{argument.name}', which {reason}", argument.where(key), "remove it"
            )


def _role(argument: Argument) -> Role:
    if not argument.values:
        return Role.INPUT
    if not argument.shape:
        _refuse(argument, _ONLY_FOR_ARRAYS, "has no shape")
        return Role.OUTPUT if argument.get(OUTPUT) else Role.INPUT if argument.get(VALUE) is None else Role.COMPUTED
    _refuse(argument, (VALUE,), "is an array")
    if argument.get(WORKSPACE):
        _refuse(argument, (OUTPUT, COPY, CONVERT, NULLABLE), "is a workspace")
        return Role.WORKSPACE
    if argument.get(OUTPUT) and not argument.get(COPY):
        _refuse(argument, (CONVERT, NULLABLE), "is an output")
        return Role.OUTPUT
    _refuse(argument, (UNINITIALIZED,), "comes from the caller")
    return Role.INPUT


def _scalar_type(argument: Argument, role: Role, ctx: Context) -> tuple[Converter | None, bool]:
    """The converter of `arg_x`, and whether the call gets its address."""
    ctype, at = argument.ctype, argument.at
    whole = ctx.find_converter(ctype, at)
    if role is Role.COMPUTED or (whole and (role is Role.INPUT or whole.allocate)):
        return whole, False
    inner = ctx.find_converter(ctype.pointee, at) if ctype.pointers or ctype.reference else None
    if inner and (role is Role.OUTPUT or inner.by_address or (ctype.reference and ctype.const)):
        if role is Role.OUTPUT and ctype.const and ctype.pointee.pointers == 0:
            raise Error(f"the output '{argument.name}' is const", at, "remove `const`")
        return inner, not ctype.reference
    if role is Role.OUTPUT and whole:
        hint = f"write `{ctype}* {argument.name}`, give it a shape, or give its type an `allocate`"
        raise Error(f"the output '{argument.name}' is not a pointer to a value", at, hint)
    if inner or ctype.name in ("void*", "const void*"):
        name = argument.name
        hint = (
            f"give it a shape, as in `{'const ' * ctype.const}{ctype.base} {name}[{'count' if name == 'n' else 'n'}]`"
        )
        if inner and ctype.const:
            hint += f', or for one value write `{{arg: {ctype.base} {name}, pass: "&{argument.var}"}}`'
        elif inner:
            hint += ", or `output: true` for one value that C fills in"
        raise Error(f"'{ctype} {name}' is a bare pointer: how many values does it point to?", at, hint)
    return ctx.converter(ctype.pointee if ctype.pointers and ctype.base.startswith("real") else ctype, at), False


def _bind(argument: Argument, ctx: Context) -> Binding:
    role, variable = _role(argument), argument.var
    name = python_name(argument.name)
    if argument.shape:
        binding = Binding(argument, name, variable, role, None, array_type(argument, role, ctx), variable)
        binding.view = str(argument.view)
    else:
        converter, by_address = _scalar_type(argument, role, ctx)
        if name == "self" and role is Role.INPUT and converter and converter.owner:
            role = Role.SELF
        binding = Binding(argument, name, variable, role, converter, None, f"&{variable}" if by_address else variable)
    if argument.values:
        defaults_to_none = argument.shape and argument.get(DEFAULT)  # an array has no other default
        binding.nullable = bool(argument.get(NULLABLE) or defaults_to_none)
        if argument.get(PASS) is not None:
            binding.attribute = "[[maybe_unused]] "
    return binding


class Bindings(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        ctx, variables = wrapper.ctx, wrapper.variables
        errors_before = ctx.report.error_count
        for argument in option.arguments if not wrapper.registered_flags else ():
            if argument.repeats or not argument.name:
                continue
            try:
                binding = _bind(argument, ctx)
                if binding.variable in variables:
                    raise Error(f"two arguments have the variable {binding.variable}", hint="change `assign_name`")
            except Error as error:
                ctx.report.add(error, argument.at)
                continue
            wrapper.bindings[argument.name] = binding
            variables[argument.name] = variables[binding.variable] = binding.variable
            if binding.array:
                wrapper.arrays.append(binding)
            elif binding.role is Role.SELF and binding.converter:
                wrapper.owner = binding.converter.owner
        if ctx.report.error_count > errors_before:
            raise Abandon
