"""What a framework's kernel takes and gives. The C++ and the plan are both printed from these answers."""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.gradients import Pairing, pair_gradients
from cwrap.analysis.interface import Result
from cwrap.analysis.offers import made_results
from cwrap.analysis.scope import Conventions
from cwrap.analysis.signature import Signature
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.tree.nodes import Statement

# A backward kernel with `nullable` gradients has this last argument. Each bit stands for a result that nobody needs.
SKIPPED = "_skipped"


def category_of(binding: Binding) -> str:
    """The category of an argument's `FrameworkForm`. rules.py has already refused the types that have none."""
    form = binding.type.framework_form
    assert form
    return form.category


def form_of(binding: Binding) -> str:
    """What the framework sees: "array", "list", "int" and so on. A number that is looped or traced is an array."""
    if binding.listed:
        return "list"
    return "array" if binding.looped or binding.is_traced else category_of(binding)


def is_array(result: Result) -> bool:
    return bool(result.array or result.gathered)


def is_batched(signature: Signature, conventions: Conventions) -> bool:
    """Whether vmap can pass all its rows to one call. Otherwise it calls the kernel once for each row."""
    if signature.stateful or any(listed.item.array for listed in signature.lists):
        return False
    if signature.loop is None:
        return signature.batched
    # The elements of a loop are independent, unless they all write to one array.
    if any(array.in_place and not array.looped for array in signature.arrays):
        return False
    return bool(kernel_results(signature, conventions)) or not conventions.returns_written


def kernel_results(signature: Signature, conventions: Conventions) -> list[Result]:
    """The kernel's results, in order. In JAX, where arrays cannot change, they include the arrays that it writes."""
    if not conventions.returns_written:
        return made_results(signature)
    returned = [
        result for result in signature.results if not result.given or (result.binding and result.binding.in_place)
    ]
    return [*returned, *signature.saved]


def can_skip(signature: Signature) -> bool:
    """Whether the kernel takes the argument SKIPPED."""
    return any(array.skippable for array in signature.arrays)


def scratch_results(signature: Signature, conventions: Conventions) -> list[Binding]:
    """An XLA handler cannot allocate on a GPU, so its workspaces and private copies are further, hidden results."""
    if not conventions.returns_gpu_scratch:
        return []
    returned = {result.variable for result in (*signature.results, *signature.saved)}
    private = [binding for binding in signature.arrays if binding.is_on_gpu and binding.variable not in returned]
    return [
        binding for binding in private if binding.role is Role.WORKSPACE or (binding.array and binding.array.copies)
    ]


def pairing_of(wrapper: WrapperBuilder, wrappers: Sequence[WrapperBuilder]) -> Pairing | None:
    """None for a function without `backward`. `wrappers` are all those of the module."""
    if not wrapper.signature.backward:
        return None
    return pair_gradients(wrapper.signature, [other.signature for other in wrappers])


def call_class(signature: Signature) -> str:
    """The C++ class of the kernel's `call`."""
    return "CudaCall" if signature.runs_on_gpu else "Call"


def bindings_by_slot(signature: Signature) -> list[Binding]:
    """The parameters, and then the outputs and workspaces. A wrapper's body refers to each by its index here."""
    return [*(parameter.binding for parameter in signature.parameters if parameter.binding), *signature.allocated]


def places_table(places: list[str]) -> Statement:
    """The table that tells `call` where each slot's value is. Each of `places` calls a function of place.h."""
    rows = "".join(f"\n    cwrap::place::{place}," for place in places)
    return Statement(f"static constexpr cwrap::Place places[] = {{{rows}\n}};")
