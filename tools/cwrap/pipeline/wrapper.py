"""Wrapper: the C++ function that Python calls for one overload. Plugins add statements to it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import TYPE_CHECKING

from cwrap.analysis.binding import Binding
from cwrap.analysis.dimensions import counts, operands
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Error, located_at, suggest_or_list
from cwrap.model.location import Location, Text
from cwrap.model.nodes import Argument, Declaration
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Access, Expression, Name, names, parse_dimension, walk
from cwrap.model.text import indent, string_literal
from cwrap.pipeline.body import Body
from cwrap.pipeline.invocation import invocation_of
from cwrap.pipeline.statements import Phase, Stage, raising
from cwrap.pipeline.steps import Assign, Require

if TYPE_CHECKING:
    from cwrap.pipeline.context import Context


class Wrapper:
    """Public: `signature`, `add`, `check`, `assign`, `around_call`, `decorate` and `fresh`."""

    def __init__(self, declaration: Declaration, signature: Signature, ctx: Context) -> None:
        self.declaration = declaration
        self.ctx = ctx
        self.invocation = invocation_of(signature, ctx.c_names)
        self.body = Body(signature, ctx)
        self.decorators: list[str] = []
        self.symbol = ""  # the unique part of its C++ names
        self._signature = signature

    # Read some sixty times a wrapper, so its getter is not written in Python.
    signature: Signature = property(attrgetter("_signature"))  # type: ignore[assignment]

    def add(self, phase: Phase, code: str, *, at: Location | None = None) -> None:
        """Adds C++ statements to a phase."""
        self._add(_stage_of(phase), code, at)

    def check(
        self,
        phase: Phase,
        condition: str,
        message: str,
        *,
        error: str = "ValueError",
        values: Sequence[str] = (),
        at: Location | None = None,
    ) -> None:
        """Raises `error` unless the C++ condition holds. The C++ `values` fill each `{}` of the message."""
        if not isinstance(error, str):
            raise Error(f"the plugin {self.ctx.running} must name the exception", at, 'write `error="ValueError"`')
        self.ctx.check_exception(error, at)
        if isinstance(values, str) or (values and message.count("{}") != len(values)):
            problem = f"the plugin {self.ctx.running} must give a list with a value for each {{}} of '{message}'"
            raise Error(problem, at, 'write `values=["arg_x"]`')
        whole = f"{self.signature.name}(): {message}"
        texts = whole.split("{}") if values else [whole]
        if values:
            parts = [string_literal(texts[0])]
            for value, text in zip(values, texts[1:], strict=True):
                parts.append(value if value.isidentifier() else f"({value})")
                if text:
                    parts.append(string_literal(text))
            failure = f'\n  cwrap::fail("{error}", cwrap::Text() << {" << ".join(parts)});'
        else:
            failure = f" {raising(error, whole)}"
        step = None
        with suppress(Error):  # any other C++ runs in the kernel alone
            step = Require(parse_dimension(condition), error, tuple(texts), tuple(map(parse_dimension, values)))
        self.body.add(
            _stage_of(phase),
            f"if (!({condition})){failure}",
            at or self.signature.option.at,
            written=", ".join([condition, *values]),
            located=at is not None,
            step=step,
        )

    def assign(self, argument: Argument | str, expression: str, *, at: Location | None = None) -> None:
        """Sets a number to a dimension expression, in Phase.VALIDATE and while the frameworks trace."""
        name = argument if isinstance(argument, str) else argument.name
        binding = self.signature.bindings.get(name)
        where = at or (binding.argument.at if binding else self.signature.option.at)
        who = f"the plugin {self.ctx.running}"
        if binding is None:
            hint = suggest_or_list(name, self.signature.bindings)
            raise Error(f"{who} assigns to '{name}', which is no argument", where, hint)
        if binding.kind.number is None:
            raise Error(f"{who} assigns to '{name}', which is not a number", where, "use `wrapper.add` for other kinds")
        with located_at(where):
            tree = self._arithmetic(expression, binding)
        variables = self.signature.shapes.variables
        value = to_cpp(tree, variables, binding.name)
        if not binding.integer:
            value = f'call.narrow<int64_t>({value}, "{binding.name}")'
        needs = (binding.variable, *self.body.variables_of(tree))
        code = f"{binding.variable} = {binding.kind.narrowed(value, binding.name)};"
        self.body.add(Stage.VALIDATE, code, where, needs=needs, located=True, step=Assign(binding, tree))

    def around_call(self, enter: str, exit: str = "") -> None:
        """Puts code around the call, inside the GIL release. `exit` runs even when the kernel throws."""
        if enter:
            self._add(Stage.ENTER, enter, None)
        if exit:
            guard, body, at = self.fresh("on_exit"), exit.strip("\n"), self.signature.option.at
            action = f"{{\n{indent(body)}\n}}" if "\n" in body or "//" in body else f"{{ {body} }}"
            self.body.add(Stage.ENTER, f"cwrap::Finally {guard}([&] {action});", at, written=exit, located=False)
            self.body.add_first(Stage.EXIT, f"{guard}.run();", at)

    def decorate(self, text: str) -> None:
        """Puts a decorator on this overload in the stub, and imports the module of a dotted one."""
        decorator = text.strip().removeprefix("@")
        try:
            compile(decorator, "decorator", "eval")
        except (SyntaxError, ValueError):
            message = f"the plugin {self.ctx.running} gives a decorator that is not Python: {decorator}"
            raise Error(message, hint="put text into it with repr()") from None
        self.decorators.append(decorator)

    def fresh(self, hint: str) -> str:
        """A name for a C++ local that nothing else in this wrapper uses."""
        return self.body.fresh(re.sub(r"\W|^(?=\d|$)", "_", hint, flags=re.ASCII))

    def _add(self, stage: Stage, code: str, at: Location | None) -> None:
        known = at or (code.at if isinstance(code, Text) else None)
        where, is_hook = known or self.signature.option.at, stage is not Stage.ENTER
        self.body.add(stage, code.rstrip(), where, written=code, located=known is not None, needs_gil=is_hook)

    def _arithmetic(self, expression: str, target: Binding) -> Expression:
        who = f"the plugin {self.ctx.running} sets '{target.name}' from"
        try:
            tree = parse_dimension(str(expression))
        except Error as error:
            raise Error(f"{who} a faulty expression: {error.faults[0].message}", hint=error.faults[0].hint) from None
        signature, variables = self.signature, self.signature.shapes.variables
        by_variable = {each.variable: each for each in signature.bindings.values()}
        views = [each.view for each in signature.arrays if each.is_given]
        for name in names(tree):
            if name not in variables and name not in views and name.islower() and name not in self.ctx.c_names.listed:
                numbers = [key for key, each in signature.bindings.items() if each.integer]
                raise Error(f"{who} '{name}', which is unknown here", hint=suggest_or_list(name, [*numbers, *views]))
        for node in walk(tree):
            if isinstance(node, Access) and node.member and isinstance(owner := node.operands[0], Name):
                array = by_variable.get(variables.get(owner.name, ""))
                if array and array.view:
                    raise Error(f"{who} '{owner.name}{node.member}'", hint=f"write {array.view}{node.member}")
        for name in operands(tree):
            if (binding := by_variable.get(variables.get(name, ""))) and not counts(binding):
                raise Error(f"{who} '{name}', which is not an integer", hint="use `wrapper.add` for real arithmetic")
        return tree


def _stage_of(phase: Phase) -> Stage:
    if not isinstance(phase, Phase):
        raise TypeError(f"expected a cwrap.Phase, got {phase!r}")
    stage: Stage = phase.value
    return stage
