"""A wrapper's steps as Python, which checks a call's shapes and computes those of its outputs while tracing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.signature import Axis, Inference
from cwrap.model.errors import Error
from cwrap.model.printing import OnlyInCpp, to_python
from cwrap.model.shapes import Expression
from cwrap.pipeline.context import BUILT_IN_EXCEPTIONS
from cwrap.pipeline.statements import in_order
from cwrap.pipeline.steps import Allocate, Assign, Compute, ExpectAxis, ExpectBatch, Infer, Require, Step
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets.frameworks.backward import backward_of, dimensions_taken
from cwrap.targets.frameworks.kernels import scratch_results


class _Line(NamedTuple):
    text: str
    reads: frozenset[str]
    sets: str = ""  # such a line is dropped unless a later one reads that
    step: Step | None = None


def _needed(lines: list[_Line]) -> list[_Line]:
    """A plugin's check is traced only where it guards an assignment; the kernel makes it in any case."""
    kept, live, assigned = [], set[str](), set[str]()
    for line in reversed(lines):
        if line.sets and line.sets not in live:
            continue
        if isinstance(line.step, Require) and not line.reads & assigned:
            continue
        if isinstance(line.step, Assign):
            assigned.add(line.sets)
        live |= line.reads
        kept.append(line)
    return kept[::-1]


def _is_plain_scalar(binding: Binding) -> bool:
    kind = binding.item
    is_number = kind.number or kind.enum or (kind.travel and kind.travel.form == "char" and not kind.may_be_number)
    is_known = not binding.looped and not kind.is_traced
    return bool(is_number) and is_known and (binding.default is None or binding.default.literal is not None)


class ShapeRule:
    """`lines` is the body of `def shapes(call)`, where `call` is the Shapes of embedded/tracing.py."""

    def __init__(self, wrapper: Wrapper, dimensions: Sequence[Binding] = ()) -> None:
        """It also gives the `dimensions`, which are parameters of the function's `backward`."""
        self._signature, self._ctx = wrapper.signature, wrapper.ctx
        self._lines: list[_Line] = []
        self._reads: set[str] = set()
        self._known: set[str] = set()  # the variables and views that Python has
        self._culprits: dict[str, str] = {}  # for some of the others, what only C++ can compute
        self._outputs: list[str] = []
        self._items: list[Binding] | None = None  # in a line that goes through lists, those that it has named
        self._scratch = scratch_results(wrapper.signature, wrapper.ctx.conventions)
        self._read_inputs()
        for statement in in_order(wrapper.body.statements):
            if statement.step:
                self._follow(statement.step)
        self._reads = set()
        entries = [*(f'"{name}": shape_{name}' for name in self._outputs), *map(self._dimension, dimensions)]
        self._add(f"return {{{', '.join(entries)}}}")
        needed = _needed(self._lines)
        self.lines = [text for line in needed for text in line.text.split("\n")]
        self.variables = {name for line in needed if isinstance(line.step, Allocate | Compute) for name in line.reads}

    def _add(self, text: str, sets: str = "", step: Step | None = None) -> None:
        self._lines.append(_Line(text, frozenset(self._reads), sets, step))

    def _read_inputs(self) -> None:
        for binding in self._signature.bindings.values():
            if binding.role is Role.INPUT and binding.kind.listed:
                self._add(f'{binding.view} = call.listed("{binding.name}")')
                self._known.add(binding.view)
            elif binding.role is Role.INPUT and binding.array and not binding.defaults_to_zeros:
                self._add(f'{binding.view} = call.view("{binding.name}")')
                self._known.add(binding.view)
            elif binding.role is Role.INPUT and _is_plain_scalar(binding):
                self._add(f'{binding.variable} = call.number("{binding.name}")', binding.variable)
                self._known.add(binding.variable)

    def _follow(self, step: Step) -> None:
        self._reads = set()
        match step:
            case Infer(inference) if listed := self._list_named(inference.variable):
                self._set(listed.view, lambda: self._inferred_list(listed, inference), step)
            case Infer(inference):
                self._set(inference.variable, lambda: self._inferred(inference), step)
            case Compute(binding) if binding.integer and (formula := binding.formula):
                self._set(binding.variable, lambda: self._python(formula), step)
            case Assign(binding, expression):
                self._set(binding.variable, lambda: self._python(expression), step)
            case ExpectBatch(array, like) if array.kind.listed:
                self._add(
                    self._for_items(array, lambda: f"call.expect_batch({array.view}, {self._resolve(like.view)})")
                )
            case ExpectBatch(array, like):
                self._add(f"call.expect_batch({array.view}, {like.view})")
            case ExpectAxis(axis):
                with suppress(OnlyInCpp):  # the kernel checks that one
                    self._add(self._expected(axis))
            case Require() if step.error in BUILT_IN_EXCEPTIONS:
                with suppress(OnlyInCpp):
                    self._add(self._required(step), step=step)
            case Allocate(array) if array.defaults_to_zeros:
                self._add(f'{array.view} = call.view("{array.name}", or_zeros={self._output(array)})', step=step)
                self._add(f"shape_{array.name} = {array.view}.shape")
                self._known.add(array.view)
                self._outputs.append(array.name)
            case Allocate(array) if array.role is Role.OUTPUT or array in self._scratch:
                self._add(f"shape_{array.name} = {self._output(array)}", step=step)
                self._outputs.append(array.name)

    def _set(self, variable: str, value: Callable[[], str], step: Step) -> None:
        try:
            self._add(f"{variable} = {value()}", variable, step)
            self._known.add(variable)
        except OnlyInCpp as error:
            self._known.discard(variable)
            self._culprits[variable] = str(error)

    def _expected(self, axis: Axis) -> str:
        array = self._signature.bindings[axis.array]
        if array.kind.listed and not axis.of_items:
            return f"call.expect_items({self._resolve(array.view)}, {self._python(axis.size)})"
        start = f"call.{'expect_at_least' if axis.at_least else 'expect'}({array.view}, {axis.number}"
        if axis.of_items:
            return self._for_items(array, lambda: f"{start}, {self._python(axis.size)})")
        return f"{start}, {self._python(axis.size)})"

    def _list_named(self, name: str) -> Binding | None:
        return next((each for each in self._signature.lists if name in (each.variable, each.view)), None)

    def _for_items(self, subject: Binding, value: Callable[[], str]) -> str:
        """As in C++, the name of a list stands for its item in `value`."""
        lists = self._items = [subject]
        try:
            text = value()
        finally:
            self._items = None
        names = ", ".join(each.view if each.item.array else each.variable for each in lists)
        return f"call.for_items(lambda {names}: {text}, {', '.join(each.view for each in lists)})"

    def _length(self, view: str, source: Axis, inference: Inference) -> str:
        if inference.linear:
            return f"call.solve({view}, {source.number}, {', '.join(map(self._python, inference.linear))})"
        return f"{view}.shape[{source.number}]"

    def _inferred_list(self, listed: Binding, inference: Inference) -> str:
        source = inference.sources[0]
        arrays = self._signature.bindings[source.array]
        lengths = self._for_items(arrays, lambda: self._length(arrays.view, source, inference))
        return f'call.made_list("{listed.name}", {lengths})'

    def _inferred(self, inference: Inference) -> str:
        value = "0"
        for source in reversed(inference.sources):
            array = self._signature.bindings[source.array]
            view = self._resolve(array.view)
            length = self._length(f"{view}.items[0]" if source.of_items else view, source, inference)
            condition = "items" if source.of_items else "given" if array.nullable else ""
            value = f"{length} if {view}.{condition} else {value}" if condition else length
        return value

    def _dimension(self, taken: Binding) -> str:
        try:
            return f'"{taken.name}": {self._resolve(taken.argument.name)}'
        except OnlyInCpp as error:
            message = f"{self._signature.name} cannot pass '{taken.name}' on, since only C++ can compute '{error}'"
            raise Error(message, taken.argument.at, "give it the same `value` here") from None

    def _required(self, check: Require) -> str:
        message = ascii(check.texts[0])
        if check.values:
            template = "{}".join(text.replace("{", "{{").replace("}", "}}") for text in check.texts)
            message = f"{template!a}.format({', '.join(map(self._python, check.values))})"
        condition = to_python(check.condition, self._resolve, as_condition=True)
        return f"if not ({condition}):\n    raise {check.error}({message})"

    def _output(self, binding: Binding) -> str:
        assert binding.array
        shape, first = binding.array.shape, self._signature.batch_source
        try:
            lengths = [self._python(size) for size in shape.dimensions]
        except OnlyInCpp as error:
            message = f"the {self._ctx.target} target needs the shape of '{binding.name}' while tracing"
            hint = "list a C constant under `constants`, or leave the function out with `targets: [cpython]`"
            if binding in self._scratch:  # on a GPU, XLA plans that memory
                hint = f"write an upper bound as arithmetic, {hint}"
            elif str(error).isidentifier() and any(each.name.startswith("grad_") for each in self._signature.arrays):
                hint = f"for a dimension of the forward function, add `{{arg: int {error}, pass: false}}`; else {hint}"
            raise Error(f"{message}, but only C++ can compute '{error}'", binding.argument.at, hint) from None
        if shape.batched and first:
            lengths.insert(0, f"*{first.view}.batch_shape")
        return f"[{', '.join(lengths)}]"

    def _python(self, expression: Expression) -> str:
        return to_python(expression, self._resolve)

    def _resolve(self, name: str) -> str:
        variable = self._signature.shapes.variables.get(name, name)
        listed = None if self._items is None or name.endswith("[]") else self._list_named(variable)
        if listed and self._items and listed.view in self._known and (listed.item.array or variable != listed.view):
            self._items += [] if listed in self._items else [listed]
            self._reads.add(listed.view)
            return variable
        if variable in self._known:
            self._reads.add(variable)
            return variable
        is_argument = any(each.variable == variable for each in self._signature.bindings.values())
        if is_argument or name not in self._ctx.c_names.listed:
            raise OnlyInCpp(self._culprits.get(variable, name))
        return f"call.constant(MODULE.{self._ctx.c_names.listed[name]})"


def shape_rule(wrapper: Wrapper, wrappers: list[Wrapper]) -> ShapeRule:
    """With the dimensions that its `backward`, which is among `wrappers`, takes."""
    backward = backward_of(wrapper.signature, wrappers)
    return ShapeRule(wrapper, dimensions_taken(wrapper.signature, backward.signature) if backward else ())
