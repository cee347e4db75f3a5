"""What a framework's kernel gives, and where it finds each entry of its signature."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.kind import Kind, Travel
from cwrap.analysis.signature import Signature
from cwrap.analysis.surroundings import Conventions
from cwrap.pipeline.statements import Stage, Statement

SKIPPED = "_skipped"  # a last argument, with a bit for each result that nobody needs


def travel_of(kind: Kind) -> Travel:
    """For a function that FrameworkRules has let through."""
    assert kind.travel
    return kind.travel


def form_of(binding: Binding) -> str:
    """What a loop goes through is an array, whatever one element has of it."""
    if binding.kind.listed:
        return "list"
    return "array" if binding.looped or binding.is_traced else travel_of(binding.kind).form


def is_array(result: Result) -> bool:
    return bool(result.kind.array or result.gathered)


def is_batched(signature: Signature, conventions: Conventions) -> bool:
    """A loop's rows are independent, unless they all write to one array. Lists and effects go row by row."""
    if signature.stateful or any(each.item.array for each in signature.lists):
        return False
    if signature.loop is None:
        return signature.batched
    shares_writes = any(each.in_place and not each.looped for each in signature.arrays)
    return not shares_writes and bool(kernel_results(signature, conventions) or not conventions.returns_written)


def made_results(signature: Signature) -> list[Result]:
    return [*(each for each in signature.results if not each.given), *signature.saved]


def kernel_results(signature: Signature, conventions: Conventions) -> list[Result]:
    """Where an array cannot change, the kernel also gives those that it writes."""
    if not conventions.returns_written:
        return made_results(signature)
    own = [each for each in signature.results if not each.given or (each.binding and each.binding.in_place)]
    return [*own, *signature.saved]


def can_skip(signature: Signature) -> bool:
    """Whether the kernel takes SKIPPED."""
    return any(each.skippable for each in signature.arrays)


def scratch_results(signature: Signature, conventions: Conventions) -> list[Binding]:
    """The workspaces and private copies that follow the kernel's own results."""
    if not conventions.returns_gpu_scratch:
        return []
    returned = {each.variable for each in (*signature.results, *signature.saved)}
    private = (each for each in signature.arrays if each.is_on_gpu and each.variable not in returned)
    return [each for each in private if each.role is Role.WORKSPACE or (each.array and each.array.copies)]


def call_class(signature: Signature) -> str:
    return "CudaCall" if signature.runs_on_gpu else "Call"


def entries_of(signature: Signature) -> list[Binding]:
    """In the order of their slots."""
    return [*(each.binding for each in signature.parameters if each.binding), *signature.hidden]


def places_table(places: list[str]) -> Statement:
    """Each of `places` is a call of a function of place.h."""
    rows = "".join(f"\n    cwrap::place::{place}," for place in places)
    return Statement(Stage.PREPARE, f"static constexpr cwrap::Place places[] = {{{rows}\n}};", "", None)
