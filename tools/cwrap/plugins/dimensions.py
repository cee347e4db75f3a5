"""Infers dimensions from the input arrays, and checks the arrays against them."""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.model.errors import Error, suggest
from cwrap.model.nodes import Module, Option
from cwrap.model.printing import BUILT_IN_FUNCTIONS, to_cpp
from cwrap.model.shapes import Call, Expression, Name, Number, Operation, names
from cwrap.model.text import names_in
from cwrap.pipeline.output import Output
from cwrap.pipeline.plan import Binding, Inference, Role
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.parameters import DEFAULT, KWARG_ONLY
from cwrap.plugins.scanning import Guesses
from cwrap.plugins.solver import Axis, forget, infer_bare, infer_linear
from cwrap.plugins.values import VALUE


def _axes(bindings: list[Binding]) -> list[Axis]:
    return [(each, axis, size) for each in bindings if each.array for axis, size in each.array.shape.axes]


def _operands(expression: Expression) -> Iterator[str]:
    """The names that are used as numbers, not just handed to C."""
    if isinstance(expression, Name):
        yield expression.name
    elif isinstance(expression, Operation) or (
        isinstance(expression, Call) and expression.function in BUILT_IN_FUNCTIONS
    ):
        for operand in expression.operands:
            yield from _operands(operand)


def _guarded(binding: Binding, code: str) -> str:
    return f"if ({binding.view}.data) {code}" if binding.nullable else code


class Dimensions(Plugin):
    def __init__(self) -> None:
        self._guesses: Guesses | None = None
        self._in_doubt: dict[str, None] = {}  # names that only the compiler can tell from constants

    def _guessed(self, wrapper: Wrapper) -> Guesses:
        self._guesses = self._guesses or Guesses(wrapper.ctx)
        return self._guesses

    def _is_constant(self, name: str, wrapper: Wrapper) -> bool:
        """Whether a name that is no argument belongs to C. A lower-case one does only if `constants` lists it."""
        if name in wrapper.ctx.c_constants or "::" in name or (name.isupper() and "_" in name):
            return True
        return not name.islower() and name in self._guessed(wrapper).constants

    def _may_be_constant(self, name: str, wrapper: Wrapper) -> bool:
        return not name.islower() and name not in wrapper.bindings and name in self._guessed(wrapper).mentioned

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        if wrapper.ctx.computed_constants:
            self._declare_constants(option, wrapper)
        if not wrapper.arrays:
            return
        inputs = [binding for binding in wrapper.arrays if binding.role is Role.INPUT]
        axes = _axes(inputs)
        by_variable = {binding.variable: binding for binding in wrapper.bindings.values()}
        wrapper.inferences = self._infer(wrapper, axes, by_variable)
        exact = set()
        for inference in wrapper.inferences:
            binding = by_variable.get(inference.variable)
            in_doubt = binding is None and self._doubt(inference, wrapper)
            self._declare(wrapper, inference, binding, in_doubt)
            if not inference.linear and not in_doubt:
                exact.add(inference.sources[0])
        self._check_names(wrapper, by_variable)
        self._check_batches(wrapper, inputs)
        inferred = {each.variable for each in wrapper.inferences}
        for binding, axis, size in axes:
            if (binding, axis) not in exact:
                self._check_axis(wrapper, binding, axis, size, inferred)

    def _declare_constants(self, option: Option, wrapper: Wrapper) -> None:
        """Those that `constants` computes and a shape names. A constant of C's own goes first."""
        for array, _, size in _axes(wrapper.arrays):
            for name in names(size):
                if name in wrapper.ctx.computed_constants and name not in wrapper.variables:
                    value = f"int64_t({wrapper.ctx.computed_constants[name]})"
                    code = f"const int64_t arg_{name} = CWRAP_CONSTANT_OR({name}, {value});"
                    wrapper.emit(Stage.PREPARE, code, array.argument.at)
                    wrapper.variables[name] = f"arg_{name}"
                    self._in_doubt[name] = None

    def process_module(self, module: Module, out: Output) -> None:
        out.prototypes += [f"#ifndef {name}\nCWRAP_DIMENSION({name})\n#endif" for name in self._in_doubt]

    def _doubt(self, inference: Inference, wrapper: Wrapper) -> bool:
        """Whether the compiler must say if a dimension that is no argument is one of C's constants."""
        name, guessed = inference.name, self._guessed(wrapper)
        if name.islower():
            if name in guessed.constants:
                message = f"'{name}' takes any length here, though C has a constant of that name"
                hint = f"if it is that constant, write `constants: [int {name}]`; if not, rename the dimension"
                wrapper.ctx.warn(message, inference.sources[0][0].argument.at, hint)
            return False
        if not name[0].isalpha():
            return False
        if name in guessed.scopes or name in names_in(wrapper.option.get("before_arg_assign", "")):
            message = f"'{name}' takes any length here, though C++ has something else of that name"
            wrapper.ctx.warn(message, inference.sources[0][0].argument.at, "rename the dimension")
            return False
        if name in guessed.mentioned and wrapper.ctx.target in ("jax", "torch") and inference.sources[0][0].nullable:
            message = f"while tracing, '{name}' is 0 when its arrays are None, even if it is a constant of C's"
            hint = f"if it is one, write `constants: [int {name}]`; if not, rename the dimension"
            wrapper.ctx.warn(message, inference.sources[0][0].argument.at, hint)
        self._in_doubt[name] = None
        return True

    def _infer(self, wrapper: Wrapper, axes: list[Axis], by_variable: dict[str, Binding]) -> list[Inference]:
        unknown: dict[str, str] = {}
        for _, _, size in axes:
            for name in _operands(size):
                variable = wrapper.variables.get(name, name if name.startswith("arg_") else f"arg_{name}")
                binding = by_variable.get(variable)
                if (binding is None and not self._is_constant(name, wrapper)) or (
                    binding and binding.integer and binding.argument.get(VALUE) is None
                ):
                    unknown[name] = variable
        found = infer_bare(axes, unknown)
        if unknown:
            arguments = [by_variable[variable] for variable in set(unknown.values()) if variable in by_variable]
            for binding in arguments:  # these keys say that the caller gives it
                if binding.argument.get(DEFAULT) is not None or binding.argument.get(KWARG_ONLY):
                    forget(unknown, binding.variable)
            found += infer_linear(axes, unknown, any_factor=False)
            for binding in arguments:
                forget(unknown, binding.variable)
            found += infer_linear(axes, unknown, any_factor=True)
            for name in [name for name in unknown if self._may_be_constant(name, wrapper)]:
                del unknown[name]
            found += infer_linear(axes, unknown, any_factor=True)
        for inference in found:
            wrapper.variables[inference.variable] = inference.variable
            wrapper.variables.setdefault(inference.name, inference.variable)
        return found

    def _declare(self, wrapper: Wrapper, inference: Inference, binding: Binding | None, in_doubt: bool) -> None:
        array = inference.sources[0][0]
        start, tag, name = "[[maybe_unused]] int64_t", "int64_t", inference.name
        if binding and binding.integer:
            binding.inferred = True
            binding.role = Role.INFERRED if binding.role is Role.INPUT else binding.role
            start, tag, name = binding.attribute + binding.integer.cpp, binding.integer.tag, binding.name
        needs = [source.view for source, _ in inference.sources]
        method, extra = "dimension", ""
        if inference.linear:
            needs += [wrapper.variables.get(each, each) for part in inference.linear for each in names(part)]
            method, extra = "solve", "".join(f"{to_cpp(part, wrapper.variables, name)}, " for part in inference.linear)
        value = "0"
        for source, axis in reversed(inference.sources):
            length = f'call.{method}<{tag}>({source.view}, {axis}, {extra}"{name}")'
            value = f"{source.view}.data ? {length} : {value}" if source.nullable else length
        if in_doubt:
            value = f"CWRAP_CONSTANT_OR({name}, {value})"
        code = f"{start} {inference.variable} = {value};"
        wrapper.emit(Stage.INFER, code, array.argument.at, (inference.variable,), needs)

    def _check_names(self, wrapper: Wrapper, by_variable: dict[str, Binding]) -> None:
        for array, _, size in _axes(wrapper.arrays):
            for name in _operands(size):
                at, binding = array.argument.at, by_variable.get(wrapper.variables.get(name, ""))
                is_known = name in wrapper.variables or name.isupper() or self._is_constant(name, wrapper)
                if not is_known and not self._may_be_constant(name, wrapper):
                    hint = (
                        suggest(name, wrapper.bindings)
                        or f"add an integer argument '{name}', or use it in an input array"
                    )
                    if not name.islower():
                        hint += f"; if it is a constant of C's, write `constants: [int {name}]`"
                    raise Error(f"nothing gives the dimension '{name}' of '{array.name}'", at, hint)
                if binding and not _counts(binding):
                    raise Error(
                        f"the dimension '{name}' of '{array.name}' is not an integer", at, "give it another name"
                    )
                if (
                    binding
                    and binding.role is Role.OUTPUT
                    and not binding.inferred
                    and binding.argument.get(VALUE) is None
                ):
                    hint = f"give '{name}' a `value`, and shorten the array with `trim: {name}`"
                    raise Error(f"the dimension '{name}' is an output, and starts as zero", at, hint)

    def _check_batches(self, wrapper: Wrapper, inputs: list[Binding]) -> None:
        batched = [each for each in wrapper.arrays if each.array and each.array.shape.batched]
        if not batched:
            return
        first = wrapper.batch_source = next((each for each in batched if each in inputs and not each.nullable), None)
        if first is None and (len(batched) > 1 or batched[0] not in inputs):
            raise Error(
                "nothing gives the shape of `...`", batched[-1].argument.at, "use it in an input that is not nullable"
            )
        for binding in batched:
            if first and binding is not first and binding in inputs:
                code = _guarded(binding, f"call.expect_batch({binding.view}, {first.view});")
                wrapper.emit(Stage.INFER, code, binding.argument.at, needs=(binding.view, first.view))

    def _check_axis(self, wrapper: Wrapper, binding: Binding, axis: int, size: Expression, inferred: set[str]) -> None:
        code = f"call.expect_dimension({binding.view}, {axis}, {to_cpp(size, wrapper.variables, binding.name)});"
        if isinstance(size, Number) or wrapper.variables.get(getattr(size, "name", "")) in inferred:
            wrapper.emit(Stage.INFER, _guarded(binding, code), binding.argument.at)
        else:  # a check that needs other arguments waits until they have been validated
            early = all(wrapper.variables.get(name) in inferred for name in names(size))
            wrapper.add_written(
                Stage.INFER if early else Stage.CHECK_SHAPES, _guarded(binding, code), binding.argument.at
            )


def _counts(binding: Binding) -> bool:
    """Whether the argument can be an operand of integer arithmetic, as far as is known here."""
    element = binding.converter.element if binding.converter else None
    return not binding.array and (element is None or element.kind in ("int", "uint", "bool"))
