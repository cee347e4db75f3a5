"""Decides which dimensions the input arrays give, and which axes are then to be checked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from types import MappingProxyType

from cwrap.analysis import keys
from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.scope import Scope
from cwrap.analysis.signature import Axis, Inference, Shapes
from cwrap.analysis.solver import forget, infer_bare, infer_linear
from cwrap.model.errors import Error, suggest
from cwrap.model.nodes import Option
from cwrap.model.printing import is_checked
from cwrap.model.shapes import Call, Expression, Name, Operation, names
from cwrap.model.text import names_in


def axes_of(bindings: Iterable[Binding]) -> list[Axis]:
    axes = []
    for binding in bindings:
        name, listed, array = binding.argument.name, binding.listed, binding.item.array
        if listed:
            axes.append(Axis(name, 0, listed.length))
        if array:
            axes += [Axis(name, *axis, of_items=listed is not None) for axis in array.shape.axes]
    return axes


def operands(expression: Expression) -> Iterator[str]:
    """The names that are used as numbers, not just handed to C."""
    if isinstance(expression, Name):
        yield expression.name
    elif isinstance(expression, Operation | Call) and is_checked(expression):
        for operand in expression.operands:
            yield from operands(operand)


def counts(binding: Binding) -> bool:
    """Whether the argument can be an operand of integer arithmetic, as far as is known here."""
    if binding.view or binding.is_record or binding.type.cpp == "const char*":
        return False
    return binding.number is None or binding.number.is_whole


def is_integer_list(binding: Binding) -> bool:
    number = binding.item.number
    return binding.listed is not None and number is not None and number.is_integer


class _Dimensions:
    def __init__(self, option: Option, bindings: Bindings, variables: dict[str, str], scope: Scope) -> None:
        self.option, self.bindings, self.variables, self.scope = option, bindings, variables, scope
        self.c_names = scope.c_names
        self.by_variable = {binding.variable: binding for binding in bindings.values()}

    def trust(self, axis: Axis) -> tuple[bool, int]:
        """A run of packed bytes may end in spare bits, the fewer the wider its elements."""
        binding = self.bindings[axis.array]
        array = binding.item.array if axis.of_items else binding.array
        is_vague = array and array.element.is_packed and len(array.shape.dimensions) == 1
        doubt = 8 - array.element.bits if array and is_vague else 0
        return binding.nullable or axis.of_items, doubt + 8 * binding.nullable  # a list may be empty

    def may_be_constant(self, name: str) -> bool:
        return name not in self.bindings and self.c_names.may_be_constant(name)

    def computed_constants(self, axes: list[Axis]) -> tuple[str, ...]:
        named = dict.fromkeys(name for axis in axes for name in names(axis.size))
        found = tuple(name for name in named if name in self.c_names.computed and name not in self.variables)
        self.variables.update({name: f"arg_{name}" for name in found})
        return found

    def unknown_names(self, axes: list[Axis]) -> dict[str, str]:
        unknown = {}
        for axis in axes:
            for name in operands(axis.size):
                variable = self.variables.get(name, name if name.startswith("arg_") else f"arg_{name}")
                if binding := self.by_variable.get(variable):
                    is_integer = binding.integer is not None or (axis.of_items and is_integer_list(binding))
                    is_open = is_integer and binding.argument.get(keys.VALUE) is None
                else:
                    is_open = not self.c_names.is_constant(name)
                if is_open:
                    unknown[name] = variable
        return unknown

    def infer(self, axes: list[Axis]) -> list[Inference]:
        """What the caller need not give is solved first, and what may be a constant last."""
        unknown = self.unknown_names(axes)
        found = infer_bare(axes, unknown, self.trust)
        if unknown:
            arguments = [self.by_variable[each] for each in set(unknown.values()) if each in self.by_variable]
            for binding in arguments:
                if binding.argument.get(keys.DEFAULT) is not None or binding.argument.get(keys.KWARG_ONLY):
                    forget(unknown, binding.variable)
            found += infer_linear(axes, unknown, self.trust, any_factor=False)
            for binding in arguments:
                forget(unknown, binding.variable)
            found += infer_linear(axes, unknown, self.trust, any_factor=True)
            for name in list(filter(self.may_be_constant, unknown)):
                del unknown[name]
            found += infer_linear(axes, unknown, self.trust, any_factor=True)
        for inference in found:
            self.variables[inference.variable] = inference.variable
            self.variables.setdefault(inference.name, inference.variable)
        return [each._replace(in_doubt=True) if self.is_in_doubt(each) else each for each in found]

    def is_in_doubt(self, inference: Inference) -> bool:
        """Whether the compiler must say if a dimension that is no argument is one of C's constants."""
        if inference.variable in self.by_variable:
            return False
        name, source, report = inference.name, self.bindings[inference.sources[0].array], self.scope.report
        list_or_rename = f"if it is that constant, write `constants: [int {name}]`; if not, rename the dimension"
        if name.islower():
            if name in self.c_names.constants:
                message = f"'{name}' takes any length here, though C has a constant of that name"
                report.error(message, source.argument.at, list_or_rename)
            return False
        if not name[0].isalpha():
            return False
        if name in self.c_names.scopes or name in names_in(self.option.get("before_arg_assign", "")):
            message = f"'{name}' takes any length here, though C++ has something else of that name"
            report.warn(message, source.argument.at, "rename the dimension")
            return False
        if self.scope.conventions.traces and source.nullable and name in self.c_names.mentioned:
            message = f"while tracing, '{name}' is 0 when its arrays are None, even if it is a constant of C's"
            report.error(message, source.argument.at, list_or_rename)
        return True

    def may_give(self, axis: Axis, in_items: set[str]) -> bool:
        """Whether a dimension may be inferred from it. `in_items` are the variables in the shapes of lists' arrays."""
        binding = self.bindings[axis.array]
        if not axis.of_items and any(map(self.is_list, operands(axis.size))):
            return False
        return not binding.defaults_to_zeros and not (binding.listed and binding.variable in in_items)

    def is_list(self, name: str) -> bool:
        binding = self.by_variable.get(self.variables.get(name, ""))
        return binding is not None and binding.listed is not None

    def check_name(self, name: str, axis: Axis, inferred: set[str]) -> None:
        array = self.bindings[axis.array]
        at = array.argument.at
        if name not in self.variables:
            if name.isupper() or self.c_names.is_constant(name) or self.may_be_constant(name):
                return
            hint = suggest(name, self.bindings) or f"add an integer argument '{name}', or use it in an input array"
            if not name.islower():
                hint += f"; if it is a constant of C's, write `constants: [int {name}]`"
            raise Error(f"nothing gives the dimension '{name}' of '{array.name}'", at, hint)
        binding = self.by_variable.get(self.variables[name])
        if binding and is_integer_list(binding) and not axis.of_items:
            hint = f"for one of its items, write `{name}[0]`"
            raise Error(f"the dimension '{name}' of '{array.name}' is a whole list", at, hint)
        if binding is None or binding.variable in inferred or is_integer_list(binding):
            return
        if not counts(binding):
            raise Error(f"the dimension '{name}' of '{array.name}' is not an integer", at, "give it another name")
        if binding.role is Role.OUTPUT and binding.argument.get(keys.VALUE) is None:
            hint = f"give '{name}' a `value`, and shorten the array with `trim: {name}`"
            raise Error(f"the dimension '{name}' is an output, and starts as zero", at, hint)


def _batch_source(arrays: list[Binding]) -> str | None:
    batched = [each for each in arrays if each.array and each.array.shape.batched]
    for binding in batched:
        if binding.role is Role.INPUT and not binding.nullable:
            return binding.argument.name
    if len(batched) > 1 or (batched and batched[0].role is not Role.INPUT):
        hint = "use it in an input that is not nullable"
        raise Error("nothing gives the shape of `...`", batched[-1].argument.at, hint)
    return None


def solve(option: Option, bindings: Bindings, scope: Scope) -> Shapes:
    variables = {}
    for name, binding in bindings.items():
        variables[name] = variables[binding.variable] = binding.variable
        if binding.listed and is_integer_list(binding):
            variables[f"{name}[]"] = variables[f"{binding.variable}[]"] = binding.view
        elif binding.array and not binding.array.element.is_packed:
            variables[f"{name}[:]"] = variables[f"{binding.variable}[:]"] = binding.view
    arrays = [each for each in bindings.values() if each.array or each.listed]
    if not arrays:
        return Shapes(MappingProxyType(variables))

    dimensions = _Dimensions(option, bindings, variables, scope)
    all_axes = axes_of(arrays)
    input_axes = [axis for axis in all_axes if bindings[axis.array].role is Role.INPUT]
    constants = dimensions.computed_constants(all_axes) if scope.c_names.computed else ()
    in_items = {variables.get(name, "") for axis in input_axes if axis.of_items for name in operands(axis.size)}
    inferences = dimensions.infer([axis for axis in input_axes if dimensions.may_give(axis, in_items)])
    inferred = {each.variable for each in inferences}
    batch_source = None
    try:
        for axis in all_axes:
            for name in operands(axis.size):
                dimensions.check_name(name, axis, inferred)
        batch_source = _batch_source(arrays)
    except Error as error:
        scope.report.add(error)
    exact = {id(each.sources[0]) for each in inferences if not each.linear and not each.in_doubt}
    made = {name for name, each in bindings.items() if each.listed and each.variable in inferred}
    checks = tuple(axis for axis in input_axes if (axis.of_items or id(axis) not in exact) and axis.array not in made)
    return Shapes(MappingProxyType(variables), tuple(inferences), checks, batch_source, constants)


def with_inferred(bindings: Bindings, shapes: Shapes) -> Bindings:
    """An integer that an array gives is hidden from Python."""
    inferred = {each.variable for each in shapes.inferences}
    if not inferred:
        return bindings
    result = dict(bindings)
    for name, binding in bindings.items():
        if binding.variable in inferred:
            role = Role.INFERRED if binding.role is Role.INPUT else binding.role
            result[name] = replace(binding, role=role, inferred=True)
    return result
