"""Decides which dimensions the input arrays give, and which axes must then be checked.

For `[int n, "const double x[n]", "const double y[n + 1]"]`, the length of `x` gives `n`, so Python does not pass it.
The length of `y` is then compared with `n + 1`. A name in a shape may be an argument, a constant of C's, or neither, in
which case it is a dimension that only ties lengths together. solver.py does the algebra.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from types import MappingProxyType

from cwrap.analysis import keys
from cwrap.analysis.binding import Binding, Bindings, Role
from cwrap.analysis.composites import path_of
from cwrap.analysis.scope import Scope
from cwrap.analysis.signature import Axis, Inference, Shapes
from cwrap.analysis.solver import Doubt, Unknowns, forget, infer_bare, infer_linear
from cwrap.model.errors import Error, suggest
from cwrap.model.nodes import Option
from cwrap.model.printing import is_checked
from cwrap.model.shapes import Call, Expression, Name, Operation, names
from cwrap.model.text import names_in


def axes_of(bindings: Iterable[Binding]) -> list[Axis]:
    """All the axes of these arrays and lists."""
    axes = []
    for binding in bindings:
        name, listed, array = binding.argument.name, binding.listed, binding.item.array
        if listed:
            axes.append(Axis(name, 0, listed.length))
        if array:
            for number, size, at_least in array.shape.axes:
                axes.append(Axis(name, number, size, at_least, of_items=listed is not None))
    return axes


def operand_names(expression: Expression) -> Iterator[str]:
    """The names that cwrap itself computes with. In `n + rows(p)` that is `n`, since `p` is only handed to C."""
    if isinstance(expression, Name):
        yield expression.name
    elif isinstance(expression, Operation | Call) and is_checked(expression):
        for operand in expression.operands:
            yield from operand_names(operand)


def may_be_integer(binding: Binding) -> bool:
    """Whether the argument can be an operand of integer arithmetic. A type that only C++ knows passes."""
    if binding.view or binding.is_record or binding.composite or binding.type.cpp == "const char*":
        return False
    return binding.number is None or binding.number.is_whole


def is_integer_list(binding: Binding) -> bool:
    number = binding.item.number
    return binding.listed is not None and number is not None and number.is_integer


class _Dimensions:
    """Infers and checks the dimensions of one overload. It adds each new dimension to `variables`."""

    def __init__(self, option: Option, bindings: Bindings, variables: dict[str, str], scope: Scope) -> None:
        self.option, self.bindings, self.variables, self.scope = option, bindings, variables, scope
        self.c_names = scope.c_names
        self.by_variable = {binding.variable: binding for binding in bindings.values()}

    def doubt(self, axis: Axis) -> Doubt:
        binding = self.bindings[axis.array]
        array = binding.item.array if axis.of_items else binding.array
        penalty = 8 if binding.nullable else 0  # worse than any packed array
        if array and array.element.is_packed and len(array.shape.dimensions) == 1:
            # Its last byte may have spare bits, so its length is vague. The narrower the element, the more so.
            penalty += 8 - array.element.bits
        return Doubt(may_be_absent=binding.nullable or axis.of_items, penalty=penalty)

    def may_be_constant(self, name: str) -> bool:
        return name not in self.bindings and self.c_names.may_be_constant(name)

    def add_computed_constants(self, expressions: list[Expression]) -> tuple[str, ...]:
        """Gives a variable to each of their names that `constants` defines by an expression, and returns those."""
        named = dict.fromkeys(name for expression in expressions for name in names(expression))
        found = tuple(name for name in named if name in self.c_names.computed and name not in self.variables)
        self.variables.update({name: f"arg_{name}" for name in found})
        return found

    @staticmethod
    def may_be_inferred(integer: Binding, array: Binding) -> bool:
        """A part comes only from an array of the same object, and not even from that if `from` says where it is."""
        argument = integer.argument
        if argument.get(keys.VALUE) is not None or argument.get(keys.FROM):
            return False
        return argument.part_of == array.argument.part_of

    def unknowns(self, axes: list[Axis]) -> Unknowns:
        """The names that these axes may give: integer arguments without a `value`, and names that nothing defines."""
        unknown = {}
        for axis in axes:
            for name in operand_names(axis.size):
                variable = self.variables.get(name, name if name.startswith("arg_") else f"arg_{name}")
                if binding := self.by_variable.get(variable):
                    is_integer = binding.integer is not None or (axis.of_items and is_integer_list(binding))
                    is_unknown = is_integer and self.may_be_inferred(binding, self.bindings[axis.array])
                else:
                    is_unknown = not self.c_names.is_constant(name) and variable not in self.variables
                if is_unknown:
                    unknown[name] = variable
        return unknown

    def infer(self, axes: list[Axis]) -> list[Inference]:
        unknown = self.unknowns(axes)
        found = infer_bare(axes, unknown, self.doubt)
        if unknown:
            found += self.infer_from_expressions(axes, unknown)
        for inference in found:
            self.variables[inference.variable] = inference.variable
            self.variables.setdefault(inference.name, inference.variable)
        if axes and self.bindings[axes[0].array].argument.part_of:
            return [inference._replace(name=path_of(inference.variable, self.bindings)) for inference in found]
        return [inference._replace(in_doubt=self.is_in_doubt(inference)) for inference in found]

    def infer_by_object(self, axes: list[Axis]) -> list[Inference]:
        """The dimensions of each composite are its own, and are found first. The other arrays must then agree."""
        by_object: dict[str, list[Axis]] = {}
        for axis in axes:
            by_object.setdefault(self.bindings[axis.array].argument.part_of, []).append(axis)
        innermost_first = sorted(by_object, key=len, reverse=True)
        return [inference for name in innermost_first for inference in self.infer(by_object[name])]

    def infer_from_expressions(self, axes: list[Axis], unknown: Unknowns) -> list[Inference]:
        """An axis such as `m * n` has too many unknowns. So each round takes more names as given, and tries again."""
        arguments = [self.by_variable[variable] for variable in set(unknown.values()) if variable in self.by_variable]
        # An argument with a default or `kwarg_only` is meant for the caller.
        for binding in arguments:
            if binding.argument.get(keys.DEFAULT) is not None or binding.argument.get(keys.KWARG_ONLY):
                forget(unknown, binding.variable)
        found = infer_linear(axes, unknown, self.doubt, any_factor=False)
        # The caller passes the arguments that are still unknown.
        for binding in arguments:
            forget(unknown, binding.variable)
        found += infer_linear(axes, unknown, self.doubt, any_factor=True)
        # What looks like a constant of C's is taken for one.
        for name in list(filter(self.may_be_constant, unknown)):
            del unknown[name]
        return found + infer_linear(axes, unknown, self.doubt, any_factor=True)

    def is_in_doubt(self, inference: Inference) -> bool:
        """Whether an inferred name may really be a constant of C's, which only the compiler can tell.

        Where the name clashes with one of C's and the compiler will not be asked, this reports the clash.
        """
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
        """Whether a dimension may be inferred from the axis.

        `in_items` has the variables in the shapes of arrays in lists. A list among them is itself inferred.
        """
        binding = self.bindings[axis.array]
        if not axis.of_items and any(map(self.is_list, operand_names(axis.size))):
            return False
        return not binding.defaults_to_zeros and not (binding.listed and binding.variable in in_items)

    def is_list(self, name: str) -> bool:
        binding = self.by_variable.get(self.variables.get(name, ""))
        return binding is not None and binding.listed is not None

    def check_name(self, name: str, axis: Axis, inferred: set[str]) -> None:
        """Raises an Error unless a name in the axis's size will have an integer value before the call."""
        array = self.bindings[axis.array]
        at = array.argument.at
        if name not in self.variables:
            if name.isupper() or self.c_names.is_constant(name) or self.may_be_constant(name):
                return
            name = path_of(name, self.bindings)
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
        if not may_be_integer(binding):
            raise Error(f"the dimension '{name}' of '{array.name}' is not an integer", at, "give it another name")
        if binding.role is Role.OUTPUT and binding.argument.get(keys.VALUE) is None:
            hint = f"give '{name}' a `value`, and shorten the array with `trim: {name}`"
            raise Error(f"the dimension '{name}' is an output, and starts as zero", at, hint)


def _batch_source(arrays: list[Binding]) -> str | None:
    """The name of the input that gives the shape of `...`. A lone optional input with `...` needs no source."""
    batched = [binding for binding in arrays if binding.array and binding.array.shape.batched]
    for binding in batched:
        if binding.role is Role.INPUT and not binding.nullable:
            return binding.argument.name
    if len(batched) > 1 or (batched and batched[0].role is not Role.INPUT):
        hint = "use it in an input that is not nullable"
        raise Error("nothing gives the shape of `...`", batched[-1].argument.at, hint)
    return None


def _variables(bindings: Bindings) -> dict[str, str]:
    """The arguments' part of `Shapes.variables`."""
    variables = {}
    for name, binding in bindings.items():
        variables[name] = variables[binding.variable] = binding.variable
        if is_integer_list(binding):
            variables[f"{name}[]"] = variables[f"{binding.variable}[]"] = binding.view
        elif binding.array and not binding.array.element.is_packed:
            variables[f"{name}[:]"] = variables[f"{binding.variable}[:]"] = binding.view
    return variables


def _axes_to_check(input_axes: list[Axis], inferences: list[Inference], bindings: Bindings) -> tuple[Axis, ...]:
    """The axes of the inputs, less those that are right by construction."""
    inferred = {inference.variable for inference in inferences}
    inferred_lists = {name for name, binding in bindings.items() if binding.listed and binding.variable in inferred}
    copied_from = {id(inference.sources[0]) for inference in inferences if not (inference.linear or inference.in_doubt)}
    # Even if one array of a list gave the dimension, the others must be checked.
    return tuple(
        axis
        for axis in input_axes
        if (axis.of_items or id(axis) not in copied_from) and axis.array not in inferred_lists
    )


def solve(option: Option, bindings: Bindings, scope: Scope) -> Shapes:
    """Works out the overload's `Shapes`. Faults go to the scope's report."""
    variables = _variables(bindings)
    arrays = [binding for binding in bindings.values() if binding.array or binding.listed]
    conditions = [binding.when.expression for binding in bindings.values() if binding.when]
    if not arrays and not conditions:
        return Shapes(MappingProxyType(variables))

    dimensions = _Dimensions(option, bindings, variables, scope)
    all_axes = axes_of(arrays)
    input_axes = [axis for axis in all_axes if bindings[axis.array].role is Role.INPUT]
    expressions = [*(axis.size for axis in all_axes), *conditions]
    constants = dimensions.add_computed_constants(expressions) if scope.c_names.computed else ()
    in_items = {variables.get(name, "") for axis in input_axes if axis.of_items for name in operand_names(axis.size)}
    inferences = dimensions.infer_by_object([axis for axis in input_axes if dimensions.may_give(axis, in_items)])
    inferred = {inference.variable for inference in inferences}
    batch_source = None
    try:
        for axis in all_axes:
            for name in operand_names(axis.size):
                dimensions.check_name(name, axis, inferred)
        batch_source = _batch_source(arrays)
    except Error as error:
        scope.report.add(error)
    checks = _axes_to_check(input_axes, inferences, bindings)
    return Shapes(MappingProxyType(variables), tuple(inferences), checks, batch_source, constants)


def with_inferred(bindings: Bindings, shapes: Shapes) -> Bindings:
    """Marks the arguments that an array's shape gives, which hides them from Python."""
    inferred = {inference.variable for inference in shapes.inferences}
    if not inferred:
        return bindings
    result = dict(bindings)
    for name, binding in bindings.items():
        if binding.variable in inferred:
            role = Role.INFERRED if binding.role is Role.INPUT else binding.role
            result[name] = replace(binding, role=role, inferred=True)
    return result
