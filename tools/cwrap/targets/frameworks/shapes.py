"""Prints a wrapper's shape rule: Python that checks the shapes of a call, and computes those of its outputs.

A framework needs both while it traces, when no kernel runs and a length may be a symbol. Each C++ statement that checks
or changes a dimension also carries a step (pipeline/steps.py), and the rule has those steps in the same order:

    def shapes_gemm(call):
        view_a = call.view("a")
        view_b = call.view("b")
        arg_m = view_a.shape[0]
        arg_k = view_a.shape[1]
        arg_n = view_b.shape[1]
        call.expect(view_b, 0, arg_k)
        shape_c = [arg_m, arg_n]
        return {"c": shape_c}

A check that only C++ can make is left to the kernel. An output whose shape only C++ can compute is an error.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.gradients import Pairing
from cwrap.analysis.offers import gradient_name
from cwrap.analysis.signature import Axis, Inference
from cwrap.lowering.compilation import BUILT_IN_EXCEPTIONS
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.python_printing import OnlyInCpp, to_python
from cwrap.model.shapes import Expression
from cwrap.targets.frameworks.kernels import scratch_results
from cwrap.tree.steps import Allocate, Assign, Compute, Decide, ExpectAxis, ExpectBatch, Infer, Require, Step
from cwrap.types.text import CharacterType


class _Line(NamedTuple):
    text: str
    reads: frozenset[str]  # the variables that it uses
    sets: str = ""  # the variable that it assigns, if the line is needed only when a later one reads that
    step: Step | None = None


def _needed(lines: list[_Line]) -> list[_Line]:
    """Drops the assignments that nothing reads, and most of the plugins' checks, which the kernel makes anyway.

    A plugin's check stays if it guards a later assignment, as the range check of `wrap_dim` does.
    """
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
    """Whether it is a number that Python knows while tracing. An enum and a character count as their values."""
    item = binding.item
    is_number = item.number or item.enum or isinstance(item.type, CharacterType)
    is_known = not binding.looped and not item.is_traced
    return bool(is_number) and is_known and (binding.default is None or binding.default.literal is not None)


class ShapeRule:
    """`lines` is the body of `def shapes(call)`, where `call` is a `Shapes` of embedded/shared/shapes.py.

    `variables` are those on which the outputs' shapes depend.
    """

    def __init__(self, wrapper: WrapperBuilder, pairing: Pairing | None = None) -> None:
        """With a `pairing`, the rule also returns the dimensions that the backward function takes."""
        self._signature, self._ctx = wrapper.signature, wrapper.ctx
        self._lines: list[_Line] = []
        self._reads: set[str] = set()  # the variables that the line being printed has used so far
        self._known: set[str] = set()  # the variables and views that Python has
        self._cpp_only: dict[str, str] = {}  # for a variable that Python lacks, the expression that is to blame
        self._outputs: list[str] = []
        self._items: list[Binding] | None = None  # the lists named so far, in a line that loops over their items
        self._scratch = scratch_results(wrapper.signature, wrapper.ctx.conventions)
        self._read_inputs()
        for statement in wrapper.statements:
            if statement.step:
                self._follow(statement.step)
        self._reads = set()
        entries = [f'"{name}": shape_{name}' for name in self._outputs]
        entries += map(self._dimension, pairing.dimensions if pairing else ())
        self._add(f"return {{{', '.join(entries)}}}")
        needed = _needed(self._lines)
        self.lines = [text for line in needed for text in line.text.split("\n")]
        deciding = (line for line in needed if isinstance(line.step, Allocate | Compute | Decide))
        self.variables = {name for line in deciding for name in line.reads}

    def _add(self, text: str, sets: str = "", step: Step | None = None) -> None:
        self._lines.append(_Line(text, frozenset(self._reads), sets, step))

    def _read_inputs(self) -> None:
        for binding in self._signature.bindings.values():
            if binding.role is Role.INPUT and binding.listed:
                self._add(f'{binding.view} = call.listed("{binding.name}")')
                self._known.add(binding.view)
            elif binding.role is Role.INPUT and binding.array and not binding.defaults_to_zeros:
                self._add(f'{binding.view} = call.view("{binding.name}")')
                self._known.add(binding.view)
            elif binding.role is Role.INPUT and _is_plain_scalar(binding):
                self._add(f'{binding.variable} = call.number("{binding.name}")', binding.variable)
                self._known.add(binding.variable)

    def _follow(self, step: Step) -> None:
        """Adds the Python for one step of the wrapper."""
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
            case ExpectBatch(array, like) if array.listed:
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
            case Decide(binding) if binding.role is Role.OUTPUT or binding in self._scratch:
                self._add(self._decided(binding), step=step)
            case Allocate(array) if array.defaults_to_zeros:
                self._add(f'{array.view} = call.view("{array.name}", or_zeros={self._output(array)})', step=step)
                self._add(f"shape_{array.name} = {array.view}.shape")
                self._known.add(array.view)
                self._outputs.append(array.name)
            case Allocate(array) if array.role is Role.OUTPUT or array in self._scratch:
                self._add(f"shape_{array.name} = {self._output(array)}", step=step)
                self._outputs.append(array.name)

    def _set(self, variable: str, value: Callable[[], str], step: Step) -> None:
        """Assigns the variable. If only C++ can compute it, that is an error later, and only if a shape needs it."""
        try:
            self._add(f"{variable} = {value()}", variable, step)
            self._known.add(variable)
        except OnlyInCpp as error:
            self._known.discard(variable)
            self._cpp_only[variable] = str(error)

    def _expected(self, axis: Axis) -> str:
        array = self._signature.bindings[axis.array]
        if array.listed and not axis.of_items:
            return f"call.expect_items({self._resolve(array.view)}, {self._python(axis.size)})"
        start = f"call.{'expect_at_least' if axis.at_least else 'expect'}({array.view}, {axis.number}"
        if axis.of_items:
            return self._for_items(array, lambda: f"{start}, {self._python(axis.size)})")
        return f"{start}, {self._python(axis.size)})"

    def _list_named(self, name: str) -> Binding | None:
        return next((listed for listed in self._signature.lists if name in (listed.variable, listed.view)), None)

    def _for_items(self, subject: Binding, value: Callable[[], str]) -> str:
        """A loop that evaluates `value` for each item of `subject`. In it, a list's name means its item, as in C++."""
        lists = self._items = [subject]
        try:
            text = value()
        finally:
            self._items = None
        names = ", ".join(listed.view if listed.item.array else listed.variable for listed in lists)
        return f"call.for_items(lambda {names}: {text}, {', '.join(listed.view for listed in lists)})"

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
        """The length of the first source that is there. A source may be None, or a list without items."""
        value = "0"
        for source in reversed(inference.sources):
            array = self._signature.bindings[source.array]
            view = self._resolve(array.view)
            length = self._length(f"{view}.items[0]" if source.of_items else view, source, inference)
            if source.of_items:
                value = f"{length} if {view}.items else {value}"
            elif array.nullable:
                value = f"{length} if {view}.given else {value}"
            else:
                value = length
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

    def _decided(self, binding: Binding) -> str:
        assert binding.when
        try:
            condition = to_python(binding.when.expression, self._resolve, as_condition=True)
        except OnlyInCpp as error:
            message = f"the {self._ctx.target} target must know while tracing whether there is a '{binding.name}'"
            hint = "name a plain argument or a listed constant, or leave the function out with `targets: [cpython]`"
            raise Error(f"{message}, but only C++ can compute '{error}'", binding.when.at, hint) from None
        decision = f'call.makes("{binding.name}", {condition})'
        return f"{binding.when_variable} = {decision}" if binding.array else decision

    def _output(self, binding: Binding) -> str:
        """The shape of an array that the wrapper allocates."""
        assert binding.array
        shape, batch_source = binding.array.shape, self._signature.batch_source
        try:
            lengths = [self._python(size) for size in shape.dimensions]
        except OnlyInCpp as error:
            message = f"the {self._ctx.target} target needs the shape of '{binding.name}' while tracing"
            hint = "list a C constant under `constants`, or leave the function out with `targets: [cpython]`"
            if binding in self._scratch:  # on a GPU, XLA plans that memory
                hint = f"write an upper bound as arithmetic, {hint}"
            elif str(error).isidentifier() and self._looks_like_backward():
                hint = f"for a dimension of the forward function, add `{{arg: int {error}, pass: false}}`; else {hint}"
            raise Error(f"{message}, but only C++ can compute '{error}'", binding.argument.at, hint) from None
        rows = [f"*{batch_source.view}.batch_shape"] if shape.batched and batch_source else []
        whole, placeholder = (f"[{', '.join([*rows, *rest])}]" for rest in (lengths, ["0"]))
        return f"{whole} if {binding.when_variable} else {placeholder}" if binding.when else whole

    def _looks_like_backward(self) -> bool:
        return any(array.name.startswith(gradient_name("")) for array in self._signature.arrays)

    def _python(self, expression: Expression) -> str:
        return to_python(expression, self._resolve)

    def _resolve(self, name: str) -> str:
        """The Python for a name in an expression. Raises OnlyInCpp if Python does not have its value."""
        if name.endswith("?"):  # see Binding.given_flag
            return f"{self._resolve(name.removesuffix('?'))}.given"
        variable = self._signature.shapes.variables.get(name, name)
        if self._items and not name.endswith("[]"):  # `size[]` is the whole list, even in a loop over items
            listed = self._list_named(variable)
            if listed and listed.view in self._known and (listed.item.array or variable != listed.view):
                if listed not in self._items:
                    self._items.append(listed)
                self._reads.add(listed.view)
                return variable
        if variable in self._known:
            self._reads.add(variable)
            return variable
        is_argument = any(binding.variable == variable for binding in self._signature.bindings.values())
        if is_argument or name not in self._ctx.c_names.listed:
            raise OnlyInCpp(self._cpp_only.get(variable, name))
        return f"call.constant(MODULE.{self._ctx.c_names.listed[name]})"
