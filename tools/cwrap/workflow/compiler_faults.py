"""Turns a compiler's errors into faults at the place in the declaration that caused them.

If an argument is declared as `float` where C has `double*`, the compiler can point only at the whole call. The
functions here read its notes to find the argument, and add a hint. What they cannot trace is shown as it is.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from cwrap.analysis.composites import init_of
from cwrap.analysis.invocation import Invocation, bare_name
from cwrap.model.errors import Error, Fault
from cwrap.model.text import names_in
from cwrap.pipeline.plan import Plan
from cwrap.targets.listing import Listing
from cwrap.toolchain.diagnostic_blocks import Diagnostic, once_for_each_member
from cwrap.toolchain.diagnostics import ToolFailure
from cwrap.tree.stages import Stage
from cwrap.workflow.compiler_blame import Blame
from cwrap.workflow.member_faults import wrong_member

# Only the first errors are traced, since one mistake in a plugin or in `defaults` recurs in every wrapper.
_MOST_TRACED = 10
# These three match nvcc's account of a failed instantiation in cuda/launcher.h.
_WRONG_PARAMETER = re.compile(
    r"as_parameter<.*\[with Position=(?P<position>\d+), P=(?P<own>.*), A=(?P<declared>.*)\]\".*"
    r"(?:\n +instantiation of.*)*? at line (?P<line>\d+) of (?P<file>.*\.(?!h$)\w+)$",
    re.MULTILINE,
)
_WRONG_COUNT = re.compile(r"another number of parameters(?s:.*?) at line (?P<line>\d+) of (?P<file>.*)")
_NO_INSTANCE = re.compile(r"^(?P<file>.*)\((?P<line>\d+)\): error: no instance of .*KernelCall", re.MULTILINE)
# The note on an argument that C's prototype does not take: GCC's, then Clang's.
_WRONG_ARGUMENT = (
    re.compile(
        r"^(?P<place>.*):\d+: note: +initializing argument (?P<position>\d+) of ['‘](?P<prototype>.*)['’]$", re.M
    ),
    re.compile(
        r"^(?P<place>.*):\d+: note: candidate function not viable: .*?(?P<position>\d+)(?:st|nd|rd|th) argument", re.M
    ),
)
_WRONG_RESULT = re.compile(
    r"cannot convert .* in initialization|cannot initialize a variable|invalid conversion from"
    r"|returns a pointer to another type"
)
_INSTANTIATED_AT = re.compile(r"^(?P<file>.*):(?P<line>\d+):\d+: .*(?:required from|requested) here$", re.M)
_LOSES_CONST = re.compile(r"would lose const|conversion from ['‘]const (.*?)['’](?: \{aka .*?\})? to ['‘]\1['’]")


def _undeclared_in_arguments(failure: ToolFailure, plan: Plan) -> Iterator[Fault]:
    """Finds the arguments whose C++ text, as in `CONSTANT x`, uses a name that the compiler does not know."""
    unknown = failure.undeclared_names()
    for wrapper in plan.wrappers:
        variables = wrapper.signature.shapes.variables
        for passed in wrapper.invocation.arguments if wrapper.invocation else ():
            for name in sorted(unknown & names_in(passed.user_code)):
                hint = f"write {variables[name]}" if name in variables else None
                yield Fault(f"'{name}' is not declared in C", passed.at, hint)


def _calls_at(error: Diagnostic, plan: Plan) -> list[Invocation]:
    """The calls of C that an error may be about. Several wrappers can share one line, such as one for each dtype."""
    instantiated = _INSTANTIATED_AT.search(error.text)
    file, line = (instantiated["file"], int(instantiated["line"])) if instantiated else (error.file, error.line)
    found: dict[str, Invocation] = {}  # by the C++ function that makes the call
    for wrapper in plan.wrappers:
        for invocation in (call for call in wrapper.invocations if str(call.at.source.path) == file):
            calls = (statement for statement in wrapper.statements if statement.stage is Stage.CALL)
            line_count = max((statement.code.count("\n") + 1 for statement in calls), default=1)
            if 0 <= line - invocation.at.line < line_count:
                found[f"wrap_{wrapper.symbol}"] = invocation
    if error.function in found and not instantiated:  # inside a template, GCC names another function
        return [found[error.function]]
    named = names_in(error.text.replace("'", " "))  # else a quoted name would be skipped as a literal
    return [call for call in found.values() if bare_name(call.callee) in named] or list(found.values())


def _inits(plan: Plan) -> set[str]:
    return {init_of(binding) for signature in plan.out.signatures for binding in signature.bindings.values()}


def _wrong_argument_type(error: Diagnostic, plan: Plan) -> Fault | None:
    """Returns a fault at an argument that C's prototype does not accept. Only a note gives its position."""
    notes = [note for pattern in _WRONG_ARGUMENT for note in pattern.finditer(error.text)]
    if len(notes) != 1 or error.text.count("note: candidate") > 1:  # among overloads, any argument may be the fault
        return None
    position, prototype = int(notes[0]["position"]), notes[0].groupdict().get("prototype")
    calls = [call for call in _calls_at(error, plan) if position <= len(call.arguments)]
    if prototype and names_in(prototype) & _inits(plan):  # it may stand on the call's line
        return None
    if len({call.arguments[position - 1].at for call in calls}) != 1:
        return None
    passed, hint = calls[0].arguments[position - 1], f"declare the type that it has at {notes[0]['place']}"
    if _LOSES_CONST.search(error.text):
        hint = "remove `const`; if C only reads it, add `cast_const: true` to the function instead"
    what = f"'{passed.binding.name}'" if passed.binding else f"`{passed.user_code}`"
    return Fault(f"{what} does not have the type of argument {position} of {calls[0].callee}", passed.at, hint)


def _wrong_result_type(error: Diagnostic, plan: Plan) -> Fault | None:
    """Returns a fault at `return`, if the error is about converting what the C function returns."""
    if not _WRONG_RESULT.search(error.message) or re.search(r"note: .*argument", error.text):
        return None
    calls = _calls_at(error, plan)
    places = {call.result.at for call in calls if call.result}
    if len(places) != 1:
        return None
    return Fault(f"{calls[0].callee} does not return this type", places.pop(), "declare the type that it returns in C")


def _only_in_device_code(failure: ToolFailure, plan: Plan) -> Iterator[Fault]:
    """Finds names that the wrappers use, but that are declared only in a file which nvcc alone compiles."""
    for name in sorted(failure.undeclared_names() & plan.out.ctx.c_names.only_for_nvcc):
        yield Fault(
            f"the wrappers need '{name}', which only nvcc sees", None, "declare it in a header without device code"
        )


def _undeclared_templates(failure: ToolFailure, plan: Plan) -> Iterator[Fault]:
    """Finds the templates that the wrappers cannot see, as when one is defined only in a file of `sources`."""
    unknown = failure.undeclared_names()
    for invocation in (invocation for wrapper in plan.wrappers for invocation in wrapper.invocations):
        if "<" in invocation.callee and (name := bare_name(invocation.callee)) in unknown:
            hint = "the wrappers must see a template's definition: list its file under `headers`, even if it is a .cpp"
            yield Fault(f"the template '{name}' is not declared", invocation.at, hint)


def _launch_at(place: re.Match[str], plan: Plan) -> Invocation | None:
    """Finds the nearest kernel launch that is declared at or above a line. nvcc reports a statement's last line."""
    launches = [invocation for wrapper in plan.wrappers for invocation in wrapper.invocations if invocation.launch]
    in_file = [launch for launch in launches if place["file"].endswith(launch.at.source.path.name)]
    above = [launch for launch in in_file if launch.at.line <= int(place["line"])]
    return max(above, key=lambda launch: launch.at.line, default=None)


def _wrong_kernel_parameters(failure: ToolFailure, plan: Plan) -> Iterator[Fault]:
    """Finds the launches whose declared arguments differ from the kernel's parameters, in type or in number."""
    for match in _WRONG_PARAMETER.finditer(failure.output):
        launch, position = _launch_at(match, plan), int(match["position"])
        if launch and position < len(launch.arguments):
            message = (
                f"this is a `{match['declared']}`, but argument {position + 1} of {launch.callee} is `{match['own']}`"
            )
            yield Fault(message, launch.arguments[position].at, "declare the type that the kernel has")
    for match in _WRONG_COUNT.finditer(failure.output):
        if launch := _launch_at(match, plan):
            message = f"{launch.callee} does not have the {len(launch.arguments)} parameters that are declared"
            yield Fault(message, launch.at, "declare each one, even if it has a default in C++")
    for match in _NO_INSTANCE.finditer(failure.output):
        if launch := _launch_at(match, plan):
            hint = f"declare its very types, or give a template its arguments, as in `cname: {launch.callee}<real>`"
            yield Fault(f"no kernel '{launch.callee}' has parameters of the declared types", launch.at, hint)


def _traced_faults(failure: ToolFailure, plan: Plan, listings: Mapping[str, Listing]) -> Iterator[Fault]:
    """Yields at most one fault for each of the compiler's errors, from the first check that recognises it."""
    blame = Blame(plan, listings)
    for error in once_for_each_member(list(failure.errors()))[:_MOST_TRACED]:
        if (
            fault := blame.unfinished(error)
            or blame.in_plugin(error)
            or wrong_member(error, plan)
            or _wrong_argument_type(error, plan)
            or _wrong_result_type(error, plan)
        ):
            yield fault


def explain_failure(failure: ToolFailure, plan: Plan, listings: Mapping[str, Listing]) -> Error:
    """Returns an error with the faults that could be traced to their cause, and then the compiler's own messages."""
    found = dict.fromkeys(
        [
            *_traced_faults(failure, plan, listings),
            *_undeclared_in_arguments(failure, plan),
            *_undeclared_templates(failure, plan),
            *_only_in_device_code(failure, plan),
            *_wrong_kernel_parameters(failure, plan),
        ]
    )
    return Error.of([*found, *failure.faults])
