"""Refuses a `jax` or `torch` module whose code keeps state, if its declaration says nothing of that.

A framework takes a function to be pure. It merges two equal calls, hoists one out of a loop, or repeats one for a
gradient, and a kernel with a counter or with `rand()` then gives wrong values without an error.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from cwrap.analysis.keys import STATEFUL
from cwrap.model.errors import Error
from cwrap.pipeline.plan import Plan
from cwrap.toolchain import state
from cwrap.toolchain.object_files import symbols_of
from cwrap.toolchain.steps import ObjectFile
from cwrap.workflow.generation import Generation

MOST_NAMED = 8  # an error lists at most this many findings

Recompile = Callable[[ObjectFile, Sequence[str]], ObjectFile]  # compiles the same source again, with more flags


def is_undecided(generation: Generation) -> bool:
    """Whether a framework will take some function to be pure, though the declaration never says `stateful`."""
    signatures = generation.plan.out.signatures
    if not generation.target.conventions.traces or all(signature.stateful for signature in signatures):
        return False
    return all(signature.option.get(STATEFUL) is None for signature in signatures)


def _generated_variables(plan: Plan) -> list[str]:
    """The variables of the generated files that have neither cwrap's namespace nor its prefix."""
    shared = [declaration.split()[-1] for declaration in plan.out.variables]
    return [*shared, *(f"signature_{wrapper.symbol}" for wrapper in plan.wrappers)]


def _without_constants(variables: list[str], object_file: ObjectFile, recompile: Recompile) -> list[str]:
    """Drops the variables that are really constants. Telling them apart takes a build with debugging information."""
    symbols = {symbol.name for symbol in symbols_of(object_file.path)}
    in_doubt = {name for name in variables if state.may_be_computed_constant(name, symbols)}
    if not in_doubt:
        return variables
    from cwrap.toolchain import constant_tables  # not at the top: it is slow to import, and seldom needed

    constants = constant_tables.constant_names(recompile(object_file, constant_tables.DEBUG_FLAGS).path)
    return [name for name in variables if name not in in_doubt or not state.is_named(name, constants)]


def _findings(object_file: ObjectFile, plan: Plan, recompile: Recompile | None) -> Iterator[tuple[str, str, str]]:
    """Yields each piece of state in an object file, as a description, a symbol and a place."""
    is_cuda = object_file.source.suffix == ".cu"
    is_in_header = object_file.is_generated or object_file.source.name.endswith(".headers.c")
    place = "a header or the declaration's C++" if is_in_header and not is_cuda else object_file.source.name
    variables = list(
        state.variables_in(object_file.path, _generated_variables(plan) if object_file.is_generated else (), is_cuda)
    )
    if variables and recompile and not is_cuda:
        variables = _without_constants(variables, object_file, recompile)
    for name in variables:
        yield "the static variable", name, place
    for name in state.impure_calls_in(object_file.path, has_runtime=object_file.is_generated):
        yield "a call of", name, place


def refuse_hidden_state(
    generation: Generation, objects: Iterable[ObjectFile], recompile: Recompile | None = None
) -> None:
    """Raises an error if the object files have state.

    Without `recompile`, a constant that C++ computes at run time counts as state too.
    """
    plan = generation.plan
    found = [finding for object_file in objects for finding in _findings(object_file, plan, recompile)]
    if not found:
        return
    lines = list(dict.fromkeys(f"{what} '{state.readable(name)}', in {at}" for what, name, at in found[:MOST_NAMED]))
    if len(found) > MOST_NAMED:
        lines.append(f"and {len(found) - MOST_NAMED} more")
    problem = f"the module keeps state, but no function says `stateful`, so {generation.target_name} would merge calls:"
    hint = (
        "write `stateful: true` on each function that uses this state; "
        "if no result depends on it, write `defaults: {stateful: false}`"
    )
    raise Error("\n  - ".join([problem, *lines]), plan.out.signatures[0].option.at, hint)
