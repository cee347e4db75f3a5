"""Reads the key `when`, which makes an output or a workspace optional.

    {arg: "float lse[n]", output: true, when: return_lse}

In a call where the condition is false, the output is *absent*: nothing is allocated, C gets a null pointer, and Python
gets None. The condition is a dimension expression, so that a framework can also evaluate it while it traces. As in C,
the name of an array is true unless that array is None.
"""

from __future__ import annotations

from dataclasses import replace

from cwrap.analysis import keys
from cwrap.analysis.binding import Binding, Bindings, Condition, Role
from cwrap.analysis.dimensions import may_be_integer, operand_names
from cwrap.analysis.operand_types import OperandTypes
from cwrap.analysis.scope import Scope
from cwrap.analysis.signature import Shapes
from cwrap.model.errors import Error, located_at, suggest
from cwrap.model.nodes import Option
from cwrap.model.printing import is_checked
from cwrap.model.shapes import Access, Call, Expression, Name, Operation, names, parse_dimension, walk
from cwrap.model.text import names_in, with_variables
from cwrap.types.c_arrays import FREE_OUTPUT
from cwrap.types.structs import StructType


def _refuse_subject(binding: Binding) -> None:
    """Raises unless C gets a pointer to memory that the wrapper makes, which is what can be left out."""
    argument, name = binding.argument, binding.name
    if binding.role not in (Role.OUTPUT, Role.WORKSPACE):
        hint = "for an input that may be None, write `nullable: true`; otherwise add `output: true`"
        raise Error(f"`when` cannot apply to '{name}', which comes from {binding.role.value}", hint=hint)
    if binding.array:
        return
    is_plain = binding.element is not None or isinstance(binding.type, StructType)
    if not is_plain or binding.supplied_array or argument.get(FREE_OUTPUT):
        hint = "`when` is for arrays, numbers, enums and structs that C fills; declare a second function without it"
        raise Error(f"`when` cannot apply to '{name}', which is no plain value", hint=hint)
    if not binding.passing.by_address or binding.passing.instead:
        hint = f"declare it as `{argument.ctype.base}* {argument.name}`, without `pass`"
        raise Error(f"C cannot get a null pointer for '{name}'", hint=hint)


def condition_of(binding: Binding) -> Condition | None:
    """Parses an argument's `when`. Its names are checked later, once the dimensions are known."""
    text = binding.argument.get(keys.WHEN)
    if text is None:
        return None
    at = binding.argument.where(keys.WHEN)
    with located_at(at):
        _refuse_subject(binding)
        expression = parse_dimension(with_variables(text, {"true": "1", "false": "0"}))
    return Condition(" ".join(text.split()), expression, at)


def _with_arrays_as_flags(node: Expression, arrays: dict[str, Binding]) -> Expression:
    """Turns each operand that is one of `arrays` into the name `view_x?`, which stands for whether it was given."""
    if isinstance(node, Name) and node.name in arrays:
        return Name(arrays[node.name].given_flag)
    if isinstance(node, Operation | Call) and is_checked(node):
        return replace(node, operands=tuple(_with_arrays_as_flags(operand, arrays) for operand in node.operands))
    return node


def _check_name(name: str, subject: Binding, bindings: Bindings, shapes: Shapes, scope: Scope) -> None:
    """Raises unless an operand of the condition has an integer value before the call."""
    variables = shapes.variables
    if name not in variables:
        if name.startswith("view_"):
            raise Error(f"'{name}' is not an integer", hint=f"name a member of an array's view, as in `{name}.size`")
        if name.isupper() or scope.c_names.is_constant(name) or scope.c_names.may_be_constant(name):
            return
        known = [other for other in variables if other.isidentifier() and not other.startswith("arg_")]
        hint = suggest(name, known) or f"add `{{arg: bool {name}, pass: false}}`"
        raise Error(f"nothing gives '{name}', on which '{subject.name}' depends", hint=hint)
    binding = next((found for found in bindings.values() if found.variable == variables[name]), None)
    if binding is None or binding.inferred:
        return
    if binding.role in (Role.OUTPUT, Role.WORKSPACE) and binding.argument.get(keys.VALUE) is None:
        hint = "name an argument or a dimension"
        raise Error(f"`when` is decided before the call, but '{name}' is filled by it", hint=hint)
    if binding.view:
        hint = f"make it `nullable`, or test its length, as in `{binding.view}.size > 0`"
        raise Error(f"'{name}' is never None, so this would always hold", hint=hint)
    if not may_be_integer(binding):
        raise Error(f"`when` is integer arithmetic, and '{name}' is {binding.summary}", hint="name a `bool` instead")


def with_checked_conditions(option: Option, bindings: Bindings, shapes: Shapes, scope: Scope) -> Bindings:
    """Checks the names in each condition, and replaces those of arrays that may be None."""
    optional = {name: binding for name, binding in bindings.items() if binding.when}
    if not optional:
        return bindings
    nullable = [binding for binding in bindings.values() if binding.view and binding.is_given and binding.may_be_null]
    arrays = {name: binding for binding in nullable for name in (binding.argument.name, binding.variable)}
    flags = {binding.given_flag for binding in nullable}
    for name, binding in optional.items():
        assert binding.when
        expression = _with_arrays_as_flags(binding.when.expression, arrays)
        with located_at(binding.when.at):
            for operand in operand_names(expression):
                if operand not in flags:
                    _check_name(operand, binding, bindings, shapes, scope)
            OperandTypes(bindings, shapes).expect_integer(expression)
        optional[name] = replace(binding, when=binding.when._replace(expression=expression))
    _check_lengths(bindings, shapes)
    return {**bindings, **optional}


def _check_lengths(bindings: Bindings, shapes: Shapes) -> None:
    """An absent number stays zero, so it must not give the length of an array that Python still gets."""
    for array in bindings.values():
        texts = array.supplied_array.shape.texts if array.supplied_array else [array.argument.get(keys.TRIM, "")]
        named = names_in(with_variables(", ".join(texts), shapes.variables))
        for length in bindings.values():
            if length.when and length.variable in named and not length.when.is_same_as(array.when):
                message = f"'{length.name}' gives the length of '{array.name}', so C must always fill it"
                raise Error(message, length.when.at, "remove `when`, or give both the same")


def depends_on_rows(expression: Expression, bindings: Bindings, shapes: Shapes) -> bool:
    """Whether the expression measures an array with `...`, by itself or through an argument's `value`."""
    views = {binding.view for binding in bindings.values() if binding.array and binding.array.shape.batched}
    formulas = {binding.variable: binding.formula for binding in bindings.values() if binding.formula}
    pending = [expression]
    while pending:
        tree = pending.pop()
        if any(isinstance(node, Access) and views.intersection(names(node)) for node in walk(tree)):
            return True
        pending += filter(None, [formulas.pop(shapes.variables.get(name, ""), None) for name in names(tree)])
    return False
