"""Wrapper: what a plugin can add to the C++ function that Python calls for one overload."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from cwrap.analysis.binding import Binding
from cwrap.analysis.dimensions import may_be_integer, operand_names
from cwrap.analysis.signature import Signature
from cwrap.lowering.variables import raising
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error, located_at, suggest_or_list
from cwrap.model.location import Location, Text
from cwrap.model.nodes import Argument
from cwrap.model.printing import to_cpp
from cwrap.model.shapes import Access, Expression, Name, names, parse_dimension, walk
from cwrap.model.text import indent, string_literal
from cwrap.tree.body import Region
from cwrap.tree.nodes import BlockKind, Statement
from cwrap.tree.stages import Phase, Stage
from cwrap.tree.steps import Assign, Require


def _stage_of(phase: Phase) -> Stage:
    if not isinstance(phase, Phase):
        raise TypeError(f"expected a cwrap.Phase, got {phase!r}")
    stage: Stage = phase.value
    return stage


def _failure(error: str, texts: list[str], values: Sequence[str]) -> str:
    """What follows the `if` of a check. Its message is `texts`, with one of `values` between each two."""
    if not values:
        return f" {raising(error, texts[0])}"
    parts = [string_literal(texts[0])]
    for value, text in zip(values, texts[1:], strict=True):
        parts.append(value if value.isidentifier() else f"({value})")
        if text:
            parts.append(string_literal(text))
    return f'\n  cwrap::fail("{error}", cwrap::Text() << {" << ".join(parts)});'


class Wrapper:
    def __init__(self, builder: WrapperBuilder) -> None:
        self._builder = builder

    @property
    def signature(self) -> Signature:
        return self._builder.signature

    def add(self, phase: Phase, code: str, *, at: Location | None = None) -> None:
        """Adds C++ statements to a phase. A compiler's error in them points to `at`."""
        self._builder.body.add(self._statement(_stage_of(phase), code, at, needs_gil=True))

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
            raise Error(f"{self._who} must name the exception", at, 'write `error="ValueError"`')
        self._builder.ctx.check_exception(error, at)
        if isinstance(values, str) or (values and message.count("{}") != len(values)):
            problem = f"{self._who} must give a list with a value for each {{}} of '{message}'"
            raise Error(problem, at, 'write `values=["arg_x"]`')
        whole = f"{self.signature.name}(): {message}"
        texts = whole.split("{}") if values else [whole]
        step = None
        with suppress(Error):  # if these are not dimension expressions, only the kernel makes the check
            step = Require(parse_dimension(condition), error, tuple(texts), tuple(map(parse_dimension, values)))
        code, user_code = f"if (!({condition})){_failure(error, texts, values)}", ", ".join([condition, *values])
        self._builder.add(_stage_of(phase), code, at, user_code=user_code, blames_declaration=at is not None, step=step)

    def assign(self, argument: Argument | str, expression: str, *, at: Location | None = None) -> None:
        """Sets a number to a dimension expression, in Phase.VALIDATE and while the frameworks trace."""
        name = argument if isinstance(argument, str) else argument.name
        binding = self.signature.bindings.get(name)
        at = at or (binding.argument.at if binding else self.signature.option.at)
        if binding is None:
            hint = suggest_or_list(name, self.signature.bindings)
            raise Error(f"{self._who} assigns to '{name}', which is no argument", at, hint)
        if binding.number is None:
            hint = "use `wrapper.add` for other kinds"
            raise Error(f"{self._who} assigns to '{name}', which is not a number", at, hint)
        with located_at(at):
            tree = self._parse_assigned(expression, binding)
        value = to_cpp(tree, self.signature.shapes.variables, binding.name)
        if not binding.integer:
            value = f'call.narrow<int64_t>({value}, "{binding.name}")'
        code = f"{binding.variable} = {binding.type.convert(value, binding.name)};"
        needs = (binding.variable, *self._builder.variables_of(tree))
        self._builder.add(Stage.VALIDATE, code, at, needs=needs, blames_declaration=True, step=Assign(binding, tree))

    def around_call(self, enter: str, exit: str = "") -> None:
        """Puts code around the call, where the GIL has been released. `exit` runs even when the kernel throws."""
        builder, closing = self._builder, []
        opening = [self._statement(Stage.ENTER, enter, None, needs_gil=False)] if enter else []
        if exit:
            guard, body = self.fresh("on_exit"), exit.strip("\n")
            action = f"{{\n{indent(body)}\n}}" if "\n" in body or "//" in body else f"{{ {body} }}"
            code = f"cwrap::Finally {guard}([&] {action});"
            opening.append(builder.statement(Stage.ENTER, code, user_code=exit, blames_declaration=False))
            closing.append(builder.statement(Stage.ADOPT, f"{guard}.run();"))
        builder.body.enclose(Region(BlockKind.BRACKET, Stage.CALL, Stage.ADOPT, tuple(opening), tuple(closing)))

    def decorate(self, text: str) -> None:
        """Puts a decorator on this overload in the stub, and imports the module of a dotted one."""
        decorator = text.strip().removeprefix("@")
        try:
            compile(decorator, "decorator", "eval")
        except (SyntaxError, ValueError):
            message = f"{self._who} gives a decorator that is not Python: {decorator}"
            raise Error(message, hint="put text into it with repr()") from None
        self._builder.decorators.append(decorator)

    def fresh(self, hint: str) -> str:
        """A name for a C++ local that nothing else in this wrapper uses."""
        return self._builder.fresh(hint)

    @property
    def _who(self) -> str:
        return f"the plugin {self._builder.ctx.author}"

    def _statement(self, stage: Stage, code: str, at: Location | None, needs_gil: bool) -> Statement:
        at = at or (code.at if isinstance(code, Text) else None)  # the value of a key knows its own line
        return self._builder.statement(
            stage, code.rstrip(), at, user_code=code, blames_declaration=at is not None, needs_gil=needs_gil
        )

    def _parse_assigned(self, expression: str, target: Binding) -> Expression:
        """Parses the expression of `assign`, and checks that it is integer arithmetic on what exists by then."""
        start = f"{self._who} sets '{target.name}' from"
        try:
            tree = parse_dimension(str(expression))
        except Error as error:
            raise Error(f"{start} a faulty expression: {error.faults[0].message}", hint=error.faults[0].hint) from None
        signature, variables = self.signature, self.signature.shapes.variables
        views = [array.view for array in signature.arrays if array.is_given]
        known = {*variables, *views, *self._builder.ctx.c_names.listed}
        for name in names(tree):
            if name.islower() and name not in known:
                integers = [declared for declared, binding in signature.bindings.items() if binding.integer]
                raise Error(f"{start} '{name}', which is unknown here", hint=suggest_or_list(name, [*integers, *views]))
        for node in walk(tree):
            if isinstance(node, Access) and node.member and isinstance(owner := node.operands[0], Name):
                array = signature.binding_of(variables.get(owner.name, ""))
                if array and array.view:
                    raise Error(f"{start} '{owner.name}{node.member}'", hint=f"write {array.view}{node.member}")
        for name in operand_names(tree):
            if (binding := signature.binding_of(variables.get(name, ""))) and not may_be_integer(binding):
                raise Error(f"{start} '{name}', which is not an integer", hint="use `wrapper.add` for real arithmetic")
        return tree
