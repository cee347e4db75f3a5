"""What a framework's kernel gives, and where it finds each entry of its signature."""

from __future__ import annotations

from cwrap.analysis.kind import Kind, Travel
from cwrap.analysis.signature import Binding, Result, Signature
from cwrap.analysis.surroundings import Conventions
from cwrap.pipeline.statements import Stage, Statement


def travel_of(kind: Kind) -> Travel:
    """For a function that FrameworkRules has let through."""
    assert kind.travel
    return kind.travel


def made_results(signature: Signature) -> list[Result]:
    return [each for each in signature.results if not each.given]


def kernel_results(signature: Signature, conventions: Conventions) -> list[Result]:
    """Where an array cannot change, the kernel also gives those that it writes."""
    if not conventions.returns_written:
        return made_results(signature)
    return [each for each in signature.results if not each.given or (each.binding and each.binding.in_place)]


def entries_of(signature: Signature) -> list[Binding]:
    """In the order of their slots."""
    return [*(each.binding for each in signature.parameters if each.binding), *signature.hidden]


def places_table(places: list[str]) -> Statement:
    """Each of `places` is a call of a function of place.h."""
    rows = "".join(f"\n    cwrap::place::{place}," for place in places)
    return Statement(Stage.PREPARE, f"static constexpr cwrap::Place places[] = {{{rows}\n}};", "", None)
