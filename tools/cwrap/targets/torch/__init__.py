"""The `torch` target: each function is a custom op, on PyTorch's stable ABI.

An op has a schema, which `schemas.py` works out. A schema does not state dtypes, so one op serves several overloads:

    // axpy(float alpha, Tensor x, Tensor(a2!) y) -> ()
    op_axpy_float32(values)  ->  wrap_axpy_float32(stack), or wrap_axpy_float64(stack)

The op's C++ function takes PyTorch's stack of arguments, chooses an overload, and calls its wrapper.
include/cwrap/torch.h reads the stack, and embedded/torch/ registers the ops.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.offers import made_results
from cwrap.analysis.scope import Conventions
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.devices import Device
from cwrap.model.text import wrapped
from cwrap.pipeline.plan import Plan
from cwrap.targets.conditions import IF_CUDA, condition, further_condition, only_if, sections
from cwrap.targets.frameworks import Framework, Kernel
from cwrap.targets.frameworks.kernels import bindings_by_slot, call_class, is_array, places_table
from cwrap.targets.overload_lists import listed
from cwrap.targets.overloads import overload_entry
from cwrap.targets.shortcuts import Spelling, shortcuts
from cwrap.targets.torch.schemas import Op, ops_of
from cwrap.tree.nodes import Statement

MOST_RATED = 4  # overloads of an op without a `switch`


def _place(binding: Binding, results: list[str]) -> str:
    """The binding's row in the table of places. `results` are the names of the op's results."""
    if binding.name in results:
        return f'result("{binding.name}", {results.index(binding.name)})'
    return f'workspace("{binding.name}")' if binding.role is Role.WORKSPACE else f'argument("{binding.name}")'


def _boxed(symbol: str) -> str:
    """The function that PyTorch calls for an op's C++ function."""
    return f"cwrap::aten::boxed<{symbol}>"


def _overload_rows(op: Op) -> Iterator[str]:
    for wrapper, text in zip(op.wrappers, listed([wrapper.signature for wrapper in op.wrappers]), strict=True):
        row = overload_entry(f"wrap_{wrapper.symbol}", text, wrapper.signature, "const cwrap::aten::Stack&")
        yield only_if(row, further_condition(wrapper, op.wrappers))


def _dtype_at(position: int, device: Device | None, wrapper: WrapperBuilder) -> str:
    if device is None:
        return f"stack.chosen_dtype({position})"
    return f"stack.dtype_on(cwrap::Device::{device.value}, {position})"


def _shortcuts(op: Op) -> list[str]:
    """Rating a few overloads costs nothing beside PyTorch's own dispatch, so only an op with more has a `switch`."""
    spelling = Spelling(_dtype_at, "return wrap_{symbol}(stack), nullptr;")
    return shortcuts(op.wrappers, spelling) if len(op.wrappers) > MOST_RATED else []


class Torch(Framework):
    name, suffix, runtime = "torch", "_torch", "torch.h"
    conventions = Conventions(has_out=False, traces=True)
    array_type = accepted_array_type = "torch.Tensor"

    def call_statements(self, wrapper: WrapperBuilder) -> list[Statement]:
        statements = self._declare_call(wrapper)
        if wrapper.signature.stateful:
            statements.append(Statement(f'cwrap::aten::refuse_replay("{wrapper.symbol}");'))
        return statements

    def _declare_call(self, wrapper: WrapperBuilder) -> list[Statement]:
        results = [result.name if is_array(result) else "" for result in made_results(wrapper.signature)]
        call = f"cwrap::aten::{call_class(wrapper.signature)} call"
        arguments = [f"signature_{wrapper.symbol}", "stack", f"/* results */ {len(results)}"]
        if not any(results):  # the table is needed only to find an output array among the results
            return [Statement(wrapped(f"{call}(", arguments, ");"))]
        places = [_place(binding, results) for binding in bindings_by_slot(wrapper.signature)]
        return [places_table(places), Statement(wrapped(f"{call}(", [*arguments, "places"], ");"))]

    def entries(self, plan: Plan) -> dict[str, Any]:
        ops = [op for function in plan.functions for op in ops_of(function)]
        op_symbols = {wrapper.symbol: op.symbol for op in ops for wrapper in op.wrappers}
        # Python registers only the ops. An overload's own entry tells it that the preprocessor has kept the overload.
        kernels = [Kernel(wrapper.symbol, _boxed(op_symbols[wrapper.symbol]), [wrapper]) for wrapper in plan.wrappers]
        kernels += [Kernel(f"::{op.name}", _boxed(op.symbol), op.wrappers) for op in ops]
        cuda_last = sorted(ops, key=lambda op: condition(op.wrappers) == IF_CUDA)
        op_sections = sections(cuda_last, lambda op: condition(op.wrappers))
        return {
            "ops": ops,
            "op_sections": op_sections,
            "kernels": kernels,
            "overload_rows": _overload_rows,
            "shortcuts": _shortcuts,
        }

    def schemas(self, function: Function) -> list[str]:
        return [op.name + op.schema for op in ops_of(function)]


TARGET = Torch()
