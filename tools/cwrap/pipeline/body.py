"""The statements of one wrapper, and what they name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from cwrap.analysis.arguments import binding_at
from cwrap.analysis.binding import Binding
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.shapes import Expression, indexed_names, names
from cwrap.model.text import GPU_LOCALS, LITERAL_OR_COMMENT, LOCALS, bare_code, names_in
from cwrap.pipeline.statements import Stage, Statement, in_order, variables_in
from cwrap.pipeline.steps import Step

if TYPE_CHECKING:
    from cwrap.pipeline.context import Context

_OBJECT = re.compile(rf"{LITERAL_OR_COMMENT}|\$arg(?P<bare>\d{{1,9}})\b|\$\{{arg(?P<braced>\d{{1,9}})\}}")
_LITERAL_OR_COMMENT = re.compile(LITERAL_OR_COMMENT)
_RAISE = re.compile(rf"{LITERAL_OR_COMMENT}|\bCWRAP_RAISE\s*\(\s*(?P<type>[\w.]+)")
_PREFIXES = (
    "arg",
    "view",
    "userdata",
    "callback",
    "site",
    "object",
    "owned",
    "length",
    "storage",
)  # of an argument's locals
_OTHER_LOCALS = LOCALS | {"real", "real_part", "saved_errno", "result_shape", "owned_result"}


def _line_comments(code: str) -> set[str]:
    return {match[0].rstrip() for match in _LITERAL_OR_COMMENT.finditer(code) if match[0].startswith("//")}


def check_comments(written: str, code: str, at: Location) -> None:
    """A comment that ends an expression would swallow what cwrap writes after it."""
    own = _line_comments(written)
    if own and not own <= _line_comments(code):
        raise Error(
            "in C++, `//` starts a comment, which cannot end this", at, "divide with `/`, or comment with `/* */`"
        )


class NamedObject(NamedTuple):
    """A `$arg0`."""

    text: str
    binding: Binding
    at: Location


class Body:
    def __init__(self, signature: Signature, ctx: Context) -> None:
        self.signature, self.ctx = signature, ctx
        self.statements: list[Statement] = []
        self.returns: list[str] = []  # a new reference for each result
        self.objects: list[NamedObject] = []
        self.is_in_order = False
        self._fresh: set[str] = set()

    def add(
        self,
        stage: Stage,
        code: str,
        at: Location,
        *,
        provides: tuple[str, ...] = (),
        needs: Iterable[str] = (),
        written: str = "",
        located: bool | None = None,
        step: Step | None = None,
        runs_no_python: bool = False,
        on_demand: bool = False,
        is_pure: bool = False,
        needs_gil: bool = False,
    ) -> None:
        """`written` is the part of `code` that a user or a plugin wrote, and the only one that is searched.

        By default, a compiler's error points at `at` if there is such a part.
        """
        if written:
            if "$" in written:
                code = _OBJECT.sub(lambda match: self._object_for(match, at), code)
                if re.search(r"\$dtype\b", bare_code(written)):
                    raise Error("`$dtype` has a meaning only in `cname`", at, "in other C++, the type is `real`")
            if "//" in written:
                check_comments(written, code, at)
            if "CWRAP_RAISE" in written:
                self._check_exceptions(written, at)
            needs = (*needs, *self._variables_written(written, stage, provides))
        is_located = bool(written) if located is None else located
        plugin = self.ctx.running
        statement = Statement(
            stage, code, plugin, at, is_located, provides, tuple(needs), written, step, runs_no_python, on_demand
        )
        if is_pure or needs_gil:
            statement = statement._replace(is_pure=is_pure, needs_gil=needs_gil)
        self.statements.append(statement)

    def add_first(self, stage: Stage, code: str, at: Location) -> None:
        """Before the others of its stage."""
        self.statements.insert(0, Statement(stage, code, self.ctx.running, at))

    def provides(self, name: str) -> bool:
        return any(name in each.provides for each in self.statements)

    def variables_of(self, expression: Expression) -> list[str]:
        """The variables and views that a dimension names."""
        variables = self.signature.shapes.variables
        indexed = indexed_names(expression) if self.signature.lists else ()
        found = [variables.get(name, name) for name in names(expression)]
        for name in indexed:  # an item by its position needs the whole list
            if view := variables.get(f"{name}[]"):
                found[found.index(variables[name])] = view
        return found

    def names_used(self, statements: Iterable[Statement]) -> set[str]:
        used: set[str] = set()
        for statement in statements:
            used.update(statement.needs)
            if statement.written:
                used.update(names_in(statement.written))
        return used

    def fresh(self, base: str) -> str:
        option = self.signature.option
        texts = [value for node in (option, *option.arguments) for value in node.values.values()]
        taken = self._fresh.union(_OTHER_LOCALS, self.names_used(self.statements), names_in(option.cname))
        if self.signature.runs_on_gpu:
            taken.update(GPU_LOCALS)
        if self.signature.loop:
            taken.add("loop")
        taken.update(*(names_in(text) for text in texts if isinstance(text, str)))
        taken.update(*(names_in(each.constant) for each in option.arguments if each.constant))
        taken.update(self.signature.shapes.variables.values())
        taken.update(f"{prefix}_{each.stem}" for each in self.signature.bindings.values() for prefix in _PREFIXES)
        name, count = base, 1
        while name in taken:
            count += 1
            name = f"{base}_{count}"
        self._fresh.add(name)
        return name

    def put_in_order(self) -> None:
        if not self.is_in_order:
            self.statements = in_order(self.statements)
        self.is_in_order = True

    def drop_unwanted(self, named_by_macros: set[str]) -> None:
        """Leaves out each statement `on_demand` that nothing names."""
        if any(each.on_demand for each in self.statements):
            named = self.names_used(self.statements) | names_in("\n".join(self._other_written()))
            self.statements = [
                each
                for each in self.statements
                if not each.on_demand or any(name in named or name in named_by_macros for name in each.provides)
            ]

    def _other_written(self) -> Iterator[str]:
        """The user's C++ that reaches the wrapper through types and shapes."""
        c_result = self.signature.c_result
        typed = [(each.argument.ctype, each.kind) for each in self.signature.bindings.values()]
        if c_result:
            yield c_result.free
            typed.append((c_result.ctype, c_result.kind))
        for ctype, kind in typed:
            yield from (ctype.base, kind.written, kind.also_written, kind.free or "")
            if kind.array:
                yield from kind.array.shape.texts

    def _variables_written(self, written: str, stage: Stage, provides: tuple[str, ...]) -> list[str]:
        found = [name for name in variables_in(written) if name not in provides]
        if stage is Stage.BEFORE_ARG_ASSIGN:  # a hook may well have locals of such names
            own = {*self.signature.shapes.variables, *(each.view for each in self.signature.arrays)}
            return [name for name in found if name in own]
        return found

    def _check_exceptions(self, written: str, at: Location) -> None:
        for match in _RAISE.finditer(written):
            if match["type"]:
                self.ctx.check_exception(match["type"], at)

    def _object_for(self, match: re.Match[str], at: Location) -> str:
        if not (position := match["bare"] or match["braced"]):
            return match[0]
        binding = binding_at(self.signature.option, self.signature.bindings, int(position), match[0], at)
        if (found := binding.kind.object(binding)) is None:
            message = f"{match[0]} has no Python object: '{binding.name}' comes from {binding.role.value}"
            raise Error(message, at, f"use {binding.variable}")
        self.objects.append(NamedObject(match[0], binding, at))
        return found
