"""The statements of a wrapper, and their order."""

from __future__ import annotations

import enum
import re
from operator import itemgetter
from typing import NamedTuple

from cwrap.model.errors import Error
from cwrap.model.location import Location, Text
from cwrap.model.text import bare_code, string_literal
from cwrap.pipeline.steps import Step

_VARIABLE = re.compile(r"\b(?:arg|view|userdata)_\w+")


class Stage(enum.IntEnum):
    MODULE = 0  # outside any wrapper
    PREPARE = enum.auto()
    BEFORE_ARG_ASSIGN = enum.auto()
    UNPACK = enum.auto()
    ENTER_DEVICE = enum.auto()
    TAKE_TURN = enum.auto()  # not sooner, since unpacking may run Python code that waits for other calls
    INFER = enum.auto()
    VALIDATE = enum.auto()
    COMPUTE = enum.auto()
    CHECK_SHAPES = enum.auto()
    ALLOCATE = enum.auto()
    CHECK_OVERLAP = enum.auto()
    BEFORE_LOOP = enum.auto()  # in a loop, the last stage before the elements' hooks
    BEFORE_CALL = enum.auto()
    RECHECK = enum.auto()
    CHECK_BOUNDS = enum.auto()
    PLAN_LAUNCH = enum.auto()
    COMMIT = enum.auto()  # nothing can refuse the call any more
    RELEASE = enum.auto()
    ENTER = enum.auto()
    CALL = enum.auto()
    ADOPT = enum.auto()  # straight after the call, still without the GIL
    EXIT = enum.auto()
    RETAKE = enum.auto()
    CHECK_RESULT = enum.auto()
    SUCCEED = enum.auto()  # C has done what it was asked to
    WARN = enum.auto()
    AFTER_CALL = enum.auto()
    STORE = enum.auto()  # one element's results, in a loop
    FINISH = enum.auto()


class Phase(enum.Enum):
    """Where a plugin's code goes. Phases outrank the order of plugins."""

    BEFORE_ARG_ASSIGN = Stage.BEFORE_ARG_ASSIGN
    VALIDATE = Stage.VALIDATE
    BEFORE_CALL = Stage.BEFORE_CALL
    CHECK_RESULT = Stage.CHECK_RESULT
    AFTER_CALL = Stage.AFTER_CALL


class Statement(NamedTuple):
    """`code` is only ever printed. What it means is in the other fields."""

    stage: Stage
    code: str
    plugin: str
    at: Location | None
    located: bool = False  # compiler errors in it should point at `at`
    provides: tuple[str, ...] = ()  # the variables that it declares
    needs: tuple[str, ...] = ()  # those that it reads or writes
    written: str = ""  # the C++ in it that a user or a plugin wrote
    step: Step | None = None
    runs_no_python: bool = False
    on_demand: bool = False  # it is left out unless some written C++ may name what it provides
    in_loop: bool = False  # it runs for each element
    is_pure: bool = False  # it only checks what it needs, so a loop may run it once if that does not vary
    needs_gil: bool = False  # it is arbitrary C++, which may use Python's C API

    @property
    def is_verbatim(self) -> bool:
        """Whether its lines are those of a file, from `at` on."""
        return (
            self.located
            and isinstance(self.written, Text)
            and self.code.count("\n") == self.written.rstrip().count("\n")
        )


def variables_in(code: str) -> list[str]:
    return _VARIABLE.findall(bare_code(code))


def in_order(statements: list[Statement]) -> list[Statement]:
    """By stage, except that a variable's statement moves up to before the first one that needs it."""
    statements = sorted(statements, key=itemgetter(0))
    providers = {name: statement for statement in statements for name in statement.provides}
    ordered: list[Statement] = []
    done: set[int] = set()

    def visit(statement: Statement, waiting: tuple[str, ...]) -> None:
        for name in statement.needs:
            provider = providers.get(name)
            if provider is None or id(provider) in done:
                continue
            if statement.stage is Stage.BEFORE_ARG_ASSIGN:
                hint = "use `before_call`, or `$arg0` for a Python object that the caller gave"
                raise Error(f"{name} does not exist yet in before_arg_assign", statement.at, hint)
            if name in waiting:
                cycle = " -> ".join((*waiting[waiting.index(name) :], name))
                raise Error(f"values depend on each other in a cycle: {cycle}", statement.at, "break the cycle")
            visit(provider, (*waiting, name))
        done.add(id(statement))
        ordered.append(statement)

    for statement in statements:
        if id(statement) not in done:
            visit(statement, ())
    return ordered


def raising(error: str, message: str) -> str:
    """C++ that raises with `message` as it stands, though the macro takes a format."""
    return f"CWRAP_RAISE({error}, {string_literal(message.replace('%', '%%'))});"
