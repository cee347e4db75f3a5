"""WrapperBuilder: the wrapper of one overload, while the passes add to it and when a target prints it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from cwrap.analysis.arguments import binding_at
from cwrap.analysis.binding import Binding
from cwrap.analysis.invocation import Invocation, invocations_of
from cwrap.analysis.signature import Signature
from cwrap.lowering.compilation import Compilation
from cwrap.lowering.user_code import check_comments, check_placeholders, raised_exceptions, variables_in
from cwrap.lowering.variables import ARGUMENT_PREFIXES, OTHER_LOCALS, python_object
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.nodes import Declaration
from cwrap.model.scalars import with_parts
from cwrap.model.shapes import Expression, indexed_names, names
from cwrap.model.text import GPU_LOCALS, LITERAL_OR_COMMENT, names_in, unique_name
from cwrap.tree.body import Body, Region
from cwrap.tree.nodes import BlockKind, Node, Statement, statements_of, without
from cwrap.tree.stages import Stage
from cwrap.tree.steps import Step
from cwrap.types.has_type import HasType

_OBJECT = re.compile(rf"{LITERAL_OR_COMMENT}|\$arg(?P<bare>\d{{1,9}})\b|\$\{{arg(?P<braced>\d{{1,9}})\}}")


class NamedObject(NamedTuple):
    """A use of `$arg0`, which stands for the Python object of an argument."""

    text: str
    binding: Binding
    at: Location


class Launcher(NamedTuple):
    """A function that nvcc compiles, in a file of its own. A wrapper reaches device code only through one."""

    signature: Signature
    invocation: Invocation
    header: str  # its declaration, without the semicolon
    statements: tuple[Statement, ...]


def names_used(statements: Iterable[Statement]) -> set[str]:
    """The variables that the statements need, and every other name in their user code."""
    used: set[str] = set()
    for statement in statements:
        used.update(statement.needs)
        if statement.user_code:
            used.update(names_in(statement.user_code))
    return used


class WrapperBuilder:
    def __init__(self, declaration: Declaration, signature: Signature, ctx: Compilation) -> None:
        self.declaration, self.signature, self.option, self.ctx = declaration, signature, signature.option, ctx
        self.invocations = invocations_of(signature, ctx.c_names)  # one for each branch
        self.body = Body()
        self.tree: tuple[Node, ...] = ()  # the body, once the last pass has arranged it
        self.returns: list[str] = []  # for each result, C++ that makes a new reference
        self.named_objects: list[NamedObject] = []
        self.decorators: list[str] = []  # for the stub
        self.launchers: list[Launcher] = []
        self.assembly_in_launcher: list[Statement] = []  # the launcher runs these, in place of the stage ASSEMBLE
        self.symbol = ""  # the unique part of its C++ names, such as the `axpy_float32` of `wrap_axpy_float32`
        self._fresh_names: set[str] = set()

    @property
    def invocation(self) -> Invocation | None:
        """The first, whose arguments and result all share. None for a function that is written by hand."""
        return self.invocations[0] if self.invocations else None

    @property
    def statements(self) -> list[Statement]:
        """Those of the finished tree, in the order in which they are printed."""
        return list(statements_of(self.tree))

    def statement(
        self,
        stage: Stage,
        code: str,
        at: Location | None = None,
        *,
        user_code: str = "",
        blames_declaration: bool | None = None,
        declares: tuple[str, ...] = (),
        needs: Iterable[str] = (),
        needs_gil: bool = False,
        runs_no_python: bool = False,
        is_pure: bool = False,
        is_optional: bool = False,
        step: Step | None = None,
    ) -> Statement:
        """Makes a statement; `Statement` explains the keywords. `at` defaults to the line of the function.

        Only `user_code` is searched. The variables that it names are added to `needs`, and by default a compiler's
        error in a statement that has some points to `at`.
        """
        at = at or self.option.at
        if user_code:
            if "$" in user_code:
                code = _OBJECT.sub(lambda match: self._object_for(match, at), code)
                check_placeholders(user_code, at)
            check_comments(user_code, code, at)
            for exception in raised_exceptions(user_code):
                self.ctx.check_exception(exception, at)
            needs = (*needs, *(name for name in self._variables_in(user_code, stage) if name not in declares))
        blames = bool(user_code) if blames_declaration is None else blames_declaration
        facts = declares, tuple(needs), needs_gil, runs_no_python, is_pure, is_optional, step
        return Statement(code, self.ctx.author, at, stage, blames, user_code, *facts)

    def add(self, stage: Stage, code: str, at: Location | None = None, *, first: bool = False, **facts: Any) -> None:
        """Adds a `statement`. With `first`, it goes before the others of its stage."""
        self.body.add(self.statement(stage, code, at, **facts), first)

    def enclose(self, kind: BlockKind, first: Stage, last: Stage, opening: str, closing: str, **facts: Any) -> None:
        """Puts the stages from `first` to `last` into a block, between two statements that have the same `facts`."""
        before, after = self.statement(first, opening, **facts), self.statement(last, closing, **facts)
        self.body.enclose(Region(kind, first, last, (before,), (after,)))

    def declares(self, name: str) -> bool:
        return any(name in statement.declares for statement in self.body)

    def variables_of(self, expression: Expression) -> list[str]:
        """The variables and views that a dimension expression needs."""
        variables = self.signature.shapes.variables
        needed = [variables.get(name, name) for name in names(expression)]
        for name in indexed_names(expression) if self.signature.lists else ():
            if view := variables.get(f"{name}[]"):  # `sizes[0]` needs the whole list, not its current item
                needed[needed.index(variables[name])] = view
        return needed

    def fresh(self, wanted: str) -> str:
        """A name for a C++ local that hides nothing which the wrapper or the user's C++ may name."""
        option, signature = self.option, self.signature
        texts = [value for node in (option, *option.arguments) for value in node.values.values()]
        texts += [*signature.callees, *signature.conditions, *(argument.constant for argument in option.arguments)]
        taken = self._fresh_names.union(OTHER_LOCALS, names_used(self.body), signature.shapes.variables.values())
        taken.update(*(names_in(text) for text in texts if isinstance(text, str)))
        taken.update(
            f"{prefix}_{binding.stem}" for binding in signature.bindings.values() for prefix in ARGUMENT_PREFIXES
        )
        taken.update(with_parts(option.named_dtypes))
        if signature.runs_on_gpu:
            taken.update(GPU_LOCALS)
        if signature.loop:
            taken.add("loop")
        name = unique_name(wanted, taken)
        self._fresh_names.add(name)
        return name

    def drop_unused(self, named_by_macros: set[str]) -> None:
        """Leaves out each optional statement that neither the user's C++ nor a macro can name."""
        if any(statement.is_optional for statement in self.body):
            named = names_used(self.body) | names_in("\n".join(self._user_code_in_types())) | named_by_macros
            self.tree = without(self.tree, lambda found: found.is_optional and named.isdisjoint(found.declares))

    def _user_code_in_types(self) -> Iterable[str]:
        """The user's C++ that reaches the wrapper through types and shapes, and so is in no statement's `user_code`."""
        c_result = self.signature.c_result
        typed: list[tuple[CType, HasType]] = [
            (found.argument.ctype, found) for found in self.signature.bindings.values()
        ]
        if c_result:
            yield c_result.free
            typed.append((c_result.ctype, c_result))
        for ctype, value in typed:
            yield from (ctype.base, value.type.user_code_in_read, value.type.other_user_code)
            if value.handle:
                yield value.handle.free or ""
            if array := value.array or value.supplied_array:
                yield from array.shape.texts
                yield from (name for stride in array.strides for name in names(stride))

    def _variables_in(self, user_code: str, stage: Stage) -> list[str]:
        found = variables_in(user_code)
        if stage is Stage.BEFORE_ARG_ASSIGN:  # this hook may well have locals of its own, such as arg_count
            own = {*self.signature.shapes.variables, *(array.view for array in self.signature.arrays)}
            return [name for name in found if name in own]
        return found

    def _object_for(self, match: re.Match[str], at: Location) -> str:
        """What replaces one `$arg0`."""
        position = match["bare"] or match["braced"]
        if not position:  # it is a string or a comment
            return match[0]
        binding = binding_at(self.option, self.signature.bindings, int(position), match[0], at)
        if (found := python_object(binding)) is None:
            message = f"{match[0]} has no Python object: '{binding.name}' comes from {binding.role.value}"
            raise Error(message, at, f"use {binding.variable}")
        self.named_objects.append(NamedObject(match[0], binding, at))
        return found
