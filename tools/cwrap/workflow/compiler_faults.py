"""Faults of a declaration that only a compiler finds, put at the argument that has them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cwrap.model.errors import Error, Fault
from cwrap.model.text import names_in
from cwrap.pipeline.invocation import Invocation
from cwrap.pipeline.plan import Plan
from cwrap.toolchain.diagnostics import ToolFailure

# From nvcc's trace through cuda/launcher.h.
_WRONG_PARAMETER = re.compile(
    r"as_parameter<.*\[with Position=(?P<position>\d+), P=(?P<own>.*), A=(?P<declared>.*)\]\".*"
    r"(?:\n +instantiation of.*)*? at line (?P<line>\d+) of (?P<file>.*\.(?!h$)\w+)$",
    re.MULTILINE,
)
_WRONG_COUNT = re.compile(r"another number of parameters(?s:.*?) at line (?P<line>\d+) of (?P<file>.*)")
_NO_INSTANCE = re.compile(r"^(?P<file>.*)\((?P<line>\d+)\): error: no instance of .*KernelCall", re.MULTILINE)


def _undeclared_in_arguments(failure: ToolFailure, plan: Plan) -> Iterator[Fault]:
    """The compiler gives the line of the call, where the fault is in the text of one argument."""
    unknown = failure.undeclared_names()
    for wrapper in plan.wrappers:
        variables = wrapper.signature.shapes.variables
        for passed in wrapper.invocation.arguments if wrapper.invocation else ():
            for name in sorted(unknown & names_in(passed.written)):
                hint = f"write {variables[name]}" if name in variables else None
                yield Fault(f"'{name}' is not declared in C", passed.at, hint)


def _only_in_device_code(failure: ToolFailure, plan: Plan) -> Iterator[Fault]:
    for name in sorted(failure.undeclared_names() & plan.out.ctx.c_names.only_for_nvcc):
        yield Fault(
            f"the wrappers need '{name}', which only nvcc sees", None, "declare it in a header without device code"
        )


def _launch_at(place: re.Match[str], plan: Plan) -> Invocation | None:
    """A long statement's last line lies below that of its declaration."""
    launches = [each.invocation for each in plan.wrappers if each.invocation and each.invocation.launch]
    in_file = [each for each in launches if place["file"].endswith(each.at.source.path.name)]
    return max(
        (each for each in in_file if each.at.line <= int(place["line"])), key=lambda each: each.at.line, default=None
    )


def _unlike_the_kernel(failure: ToolFailure, plan: Plan) -> Iterator[Fault]:
    for match in _WRONG_PARAMETER.finditer(failure.said):
        launch, position = _launch_at(match, plan), int(match["position"])
        if launch and position < len(launch.arguments):
            message = (
                f"this is a `{match['declared']}`, but argument {position + 1} of {launch.callee} is `{match['own']}`"
            )
            yield Fault(message, launch.arguments[position].at, "declare the type that the kernel has")
    for match in _WRONG_COUNT.finditer(failure.said):
        if launch := _launch_at(match, plan):
            message = f"{launch.callee} does not have the {len(launch.arguments)} parameters that are declared"
            yield Fault(message, launch.at, "declare each one, even if it has a default in C++")
    for match in _NO_INSTANCE.finditer(failure.said):
        if launch := _launch_at(match, plan):
            hint = f"declare its very types, or give a template its arguments, as in `cname: {launch.callee}<real>`"
            yield Fault(f"no kernel '{launch.callee}' has parameters of the declared types", launch.at, hint)


def explained(failure: ToolFailure, plan: Plan) -> Error:
    """With all that the compiler said after them."""
    found = dict.fromkeys(
        [
            *_undeclared_in_arguments(failure, plan),
            *_only_in_device_code(failure, plan),
            *_unlike_the_kernel(failure, plan),
        ]
    )
    return Error.of([*found, *failure.faults])
