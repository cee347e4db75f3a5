"""Recording an eager call whose `backward` needs nothing converted. What each call would repeat is done once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch.compiler import is_dynamo_compiling

from .overloads import SKIPPED, Overload, Parameter, Result
from .registry import may_be_longer, refusal_of_saved, skipped_mask
from .torch_arguments import arguments_of
from .torch_op import Op


class Plan(NamedTuple):
    """Positions are among the op's arguments and then its results."""

    backward: Op
    tensors: list[int]  # that `backward` takes
    numbers: list[int]
    constants: list[Any]  # its own defaults
    sources: list[int]  # of its arguments, among those tensors, the gradients, those numbers and those constants
    targets: list[tuple[int, int]]  # an argument, and the result of `backward` that is its gradient
    lacking: list[int]  # the tensors that it gives none for
    reshaped: list[int]  # those whose gradient is declared with another shape


def is_plain(overload: Overload) -> bool:
    has_others = any(each.item or each.in_place or each.kind == "complex" for each in overload.parameters)
    needs_padding = any(may_be_longer(overload, each.name) for each in overload.arrays)
    return not (has_others or needs_padding or overload.has_loop or overload.dimensions)


def travels_as_it_is(given: Parameter | Result, taken: Parameter) -> bool:
    form = (given.kind, given.traced) if isinstance(given, Parameter) else ("array", False)
    has_rank = taken.batched or bool(given.fixed) or not taken.fixed
    return form == (taken.kind, taken.traced) and has_rank and not taken.fortran


def plan_of(op: Op) -> Plan | None:
    """None unless one op has all the backward functions, so that the same dtypes choose among them."""
    first, backwards = op.overloads[0], [each for each in op.backwards if each]
    if len(backwards) < len(op.overloads) or not all(map(is_plain, (*op.overloads, *backwards))) or SKIPPED in op.names:
        return None
    backward, _ = op.registry.shared_ops.get(backwards[0].name, (None, False))
    if backward is None or {each.symbol for each in backward.overloads} != {each.symbol for each in backwards}:
        return None
    given: list[Parameter | Result] = [*first.parameters, *first.results]
    positions = {each.name: i for i, each in reversed(list(enumerate(given)))}
    gradients = {f"grad_{each.name}": each for each in first.results if not each.saved}
    known = {**{name: given[i] for name, i in positions.items()}, **gradients}
    taken = backwards[0].parameters
    if not gradients or not gradients.keys() <= set(backward.names) or any(each.converts for each in first.parameters):
        return None
    if not all(travels_as_it_is(known[each.name], each) for each in taken if each.name in known):
        return None
    own = [each for each in taken if each.name not in known]
    if any(each.traced for each in own) or (op.watched and len(gradients) > 1):
        return None
    shared = [each for each in taken if each.name in known and each.name not in gradients]
    tensors = [each.name for each in shared if each.kind == "array"]
    numbers = [each.name for each in shared if each.kind != "array"]
    pool = [*tensors, *gradients, *numbers, *(each.name for each in own)]
    made = {each.name[5:]: i for i, each in enumerate(backwards[0].results)}
    return Plan(
        backward,
        [positions[name] for name in tensors],
        [positions[name] for name in numbers],
        [None if each.default is ... else each.default for each in own],
        [pool.index(each.name) for each in taken],
        [(positions[each.name], made[each.name]) for each in first.arrays if each.name in made],
        [positions[each.name] for each in first.arrays if each.name not in made],
        [
            positions[p.name]
            for p in first.arrays
            if p.name in made and backwards[0].results[made[p.name]].shape != p.shape
        ],
    )


def recorder(plan: Plan, eager: Any, function_base: Any) -> Callable[..., Any]:
    """`eager.run` calls the op, and the registry has the like for `backward`."""
    backward_op, tensors, numbers, constants, sources, targets, lacking, reshaped = plan
    op, paired = eager.op, backward_op.overloads[0]
    results, eager_ops = op.overloads[0].results, op.registry.eager_ops
    count = sum(not each.saved for each in results)
    has_one_result, has_saved = len(results) == 1, count < len(results)
    has_one_gradient, skips = len(paired.results) == 1, SKIPPED in backward_op.names
    constant, watched = [i for i in range(count, len(results)) if i not in op.watched], op.watched
    keywords = [name for name, _, is_keyword in arguments_of(backward_op.op) if is_keyword]
    positional = len(sources) - len(keywords)

    def run_traced(*values: Any) -> Any:
        return backward_op.op(*values[:positional], **dict(zip(keywords, values[positional:], strict=True)))

    def forward(ctx: Any, *values: Any) -> Any:
        returned = eager.run(*values)
        if tensors:
            everything = (*values, returned) if has_one_result else (*values, *returned)
            ctx.save_for_backward(*[everything[i] for i in tensors])
        if numbers:
            ctx.numbers = [values[i] for i in numbers]
        if reshaped:
            ctx.shapes = [None if values[i] is None else values[i].shape for i in reshaped]
        if has_saved:
            ctx.mark_non_differentiable(*[returned[i] for i in constant])
            ctx.set_materialize_grads(count > 1)
        return returned

    def backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        needs, found = ctx.needs_input_grad, [None] * len(op.names)
        for i in lacking:
            if needs[i]:
                op.registry.backward_of(op.overloads[0], [op.names[i]])
        for i in watched:
            if grads[i] is not None:
                raise refusal_of_saved(op.overloads[0], results[i].name)
        if grads[0] is None:
            return tuple(found)
        arrays = (*ctx.saved_tensors, *grads[:count]) if tensors else grads[:count]
        pool = [each if each is None else each.contiguous() for each in arrays]
        pool += ctx.numbers + constants if numbers else constants
        values = [pool[i] for i in sources]
        if skips:
            values[-1] = skipped_mask(paired, [op.names[i] for i, _ in targets if needs[i]])
        quick = None if is_dynamo_compiling() else eager_ops.get(backward_op)
        made = quick.run(*values) if quick else run_traced(*values)
        for i, position in targets:
            if needs[i]:
                gradient = made if has_one_gradient else made[position]
                found[i] = gradient.reshape(ctx.shapes[reshaped.index(i)]) if i in reshaped else gradient
        return tuple(found)

    members = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    function = type(op.op._opname, (torch.autograd.Function,), members)
    apply: Callable[..., Any] = vars(function_base)["apply"].__get__(None, function)  # which is all that is left to do
    return apply
