"""The plan of one wrapper: the C++ function that Python calls for one overload."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from cwrap.model.errors import Error
from cwrap.model.location import Location, place_of
from cwrap.model.text import LITERAL_OR_COMMENT, LOCALS, indent, names_in, string_literal
from cwrap.pipeline.statements import Phase, Stage, Statement, variables_in

if TYPE_CHECKING:
    from cwrap.model.nodes import Declaration, Option
    from cwrap.pipeline.context import Context
    from cwrap.pipeline.converter import Class
    from cwrap.pipeline.plan import Binding, Inference, Parameter, Passed, Result, Returned

_OBJECT = re.compile(rf"{LITERAL_OR_COMMENT}|\$arg(?P<bare>\d{{1,9}})\b|\$\{{arg(?P<braced>\d{{1,9}})\}}")
_RAISE = re.compile(rf"{LITERAL_OR_COMMENT}|\bCWRAP_RAISE\s*\(\s*(?P<type>[\w.]+)")


class Wrapper:
    """Public: `add`, `check`, `around_call` and `fresh`. The rest is for built-in plugins and targets."""

    def __init__(self, declaration: Declaration, option: Option, ctx: Context) -> None:
        self.declaration = declaration
        self.option = option
        self.ctx = ctx
        self.plugin = ""  # the one that is running
        self.name = option.python_name
        self.symbol = ""  # the unique part of its C++ names
        self.owner: Class | None = None
        self.is_constructor = False
        self.guard: str | None = None  # a preprocessor condition
        self.registered_flags: str | None = None  # set if the function is written by hand
        self.backward: str | None = None  # the function that computes its gradients
        self.batched = False
        self.bindings: dict[str, Binding] = {}
        self.arrays: list[Binding] = []
        self.variables: dict[str, str] = {}  # what a name in a dimension stands for
        self.inferences: list[Inference] = []
        self.batch_source: Binding | None = None
        self.parameters: list[Parameter] = []
        self.hidden: list[Binding] = []  # further entries of the signature
        self.callee = ""  # its C++
        self.passed: list[Passed] = []
        self.result: Result | None = None
        self.returns: list[Returned] = []
        self.python_only: list[tuple[str, Location]] = []  # what only Python targets can express
        self.statements: list[Statement] = []
        self._locals: set[str] = set()

    def add(self, phase: Phase, code: str, *, at: Location | None = None) -> None:
        """Adds C++ statements to a phase."""
        self.add_written(_stage_of(phase), code, at)

    def check(
        self, phase: Phase, condition: str, message: str, *, error: str = "ValueError", at: Location | None = None
    ) -> None:
        """Raises `error` with the function's name and `message`, unless the C++ condition holds."""
        self.ctx.check_exception(error, at)
        text = string_literal(f"{self.name}(): {message}".replace("%", "%%"))
        self.add(phase, f"if (!({condition})) CWRAP_RAISE({error}, {text});", at=at)

    def around_call(self, enter: str, exit: str = "") -> None:
        """Puts code around the call, inside the GIL release. `exit` runs even when the kernel throws."""
        if enter:
            self.add_written(Stage.ENTER, enter, None)
        if exit:
            guard, body = self.fresh("on_exit"), exit.strip("\n")
            action = f"{{\n{indent(body)}\n}}" if "\n" in body or "//" in body else f"{{ {body} }}"
            self.add_written(Stage.ENTER, f"cwrap::Finally {guard}([&] {action});", None)
            self.statements.insert(0, Statement(Stage.EXIT, f"{guard}.run();", self.plugin, self.option.at))

    def fresh(self, hint: str) -> str:
        """A name for a C++ local that nothing else in this wrapper uses."""
        base = re.sub(r"\W|^(?=\d|$)", "_", hint, flags=re.ASCII)
        texts = [value for value in self.option.values.values() if isinstance(value, str)]
        texts += [argument.var for argument in self.option.arguments] + [each.code for each in self.statements]
        taken = self._locals.union(LOCALS, ["real"], names_in(self.option.cname), *map(names_in, texts))
        name = next(n for i in range(len(taken) + 1) if (n := f"{base}_{i + 1}" if i else base) not in taken)
        self._locals.add(name)
        return name

    def emit(
        self, stage: Stage, code: str, at: Location, provides: tuple[str, ...] = (), needs: Iterable[str] = ()
    ) -> None:
        """Adds generated code."""
        self.statements.append(Statement(stage, code, self.plugin, at, False, provides, needs))

    def add_written(
        self, stage: Stage, code: str, at: Location | None, provides: tuple[str, ...] = (), label: str = "",
        uses: str | None = None,
    ) -> None:  # fmt: skip
        """Adds code with C++ that somebody wrote in it. `uses` is the part that may name variables."""
        known = at or (place_of(code, self.option.at) if hasattr(code, "at") else None)
        where = known or self.option.at
        if "$" in code:
            code = _OBJECT.sub(lambda match: self._object_for(match, where), code)
        if "CWRAP_RAISE" in code:
            for match in _RAISE.finditer(code):
                if match["type"]:
                    self.ctx.check_exception(match["type"], where)
        needs = variables_in(code if uses is None else uses)
        if uses is None and provides:
            needs = [name for name in needs if name not in provides]
        if stage is Stage.BEFORE_ARG_ASSIGN:  # a hook may well have locals of such names
            needs = [name for name in needs if name in self.variables or any(name == b.view for b in self.arrays)]
        self.statements.append(Statement(stage, code.rstrip(), self.plugin, where, bool(known), provides, needs, label))

    def binding_at(self, position: int, what: str, at: Location) -> Binding:
        arguments = self.option.arguments
        if position >= len(arguments) or not arguments[position].name:
            found = "is a CONSTANT" if position < len(arguments) else f"is past the {len(arguments)} arguments"
            raise Error(f"{what} {found}", at, "positions count from 0, in C order")
        return self.bindings[arguments[position].name]

    def drop_returned(self, variable: str) -> None:
        self.returns = [returned for returned in self.returns if returned.variable != variable]

    def _object_for(self, match: re.Match[str], at: Location) -> str:
        if not (position := match["bare"] or match["braced"]):
            return match[0]
        binding = self.binding_at(int(position), match[0], at)
        if binding.object is None:
            message = f"{match[0]} has no Python object: '{binding.name}' comes from {binding.role.value}"
            raise Error(message, at, f"use {binding.variable}")
        self.python_only.append((match[0], at))
        return binding.object


def _stage_of(phase: Phase) -> Stage:
    if not isinstance(phase, Phase):
        raise TypeError(f"expected a cwrap.Phase, got {phase!r}")
    stage: Stage = phase.value
    return stage
