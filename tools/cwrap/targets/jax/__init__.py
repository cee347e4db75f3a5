"""The `jax` target: each overload is a handler for XLA's foreign function interface (FFI).

XLA gives a handler three things: operands, which are the input arrays; attributes, which are the scalars, by name; and
result buffers, which it has already allocated. So each handler opens with a table that says where its values are.
For `axpy(alpha, x, y)`, which writes to `y`:

    static constexpr cwrap::Place places[] = {
        cwrap::place::argument("alpha"),
        cwrap::place::operand("x", 0),
        cwrap::place::operand_and_result("y", 1, 0),
    };

include/cwrap/jax.h reads that table, and embedded/jax/ makes the calls.
"""

from __future__ import annotations

from typing import Any

from cwrap.analysis.binding import Binding
from cwrap.analysis.replay import declared_graph
from cwrap.analysis.scope import Conventions
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.devices import Device
from cwrap.model.text import string_literal, wrapped
from cwrap.pipeline.plan import Plan
from cwrap.targets.frameworks import Framework, Kernel
from cwrap.targets.frameworks.kernels import (
    bindings_by_slot,
    call_class,
    form_of,
    is_array,
    kernel_results,
    places_table,
    scratch_results,
)
from cwrap.tree.nodes import Statement
from cwrap.tree.stages import Stage


def _place(binding: Binding, operands: list[str], results: list[str]) -> str:
    """The binding's row in the table of places. `operands` and `results` are names, in XLA's order."""
    name = binding.name
    label = string_literal("ctx.value" if name == "ctx" else name)  # see attribute_name in embedded/jax/ffi.py
    if form_of(binding) != "array":
        return f"argument({label})"
    if name in operands and name in results:
        return f"operand_and_result({label}, {operands.index(name)}, {results.index(name)})"
    if name in operands:
        return f"operand({label}, {operands.index(name)})"
    return f"result({label}, {results.index(name)})" if name in results else f"workspace({label})"


class Jax(Framework):
    name, suffix, runtime = "jax", "_jax", "jax.h"
    conventions = Conventions(
        has_out=False, returns_written=True, traces=True, returns_gpu_scratch=True, has_platforms=True
    )
    array_type, accepted_array_type = "jax.Array", "jax.typing.ArrayLike"

    def call_statements(self, wrapper: WrapperBuilder) -> list[Statement]:
        signature, at = wrapper.signature, wrapper.signature.option.at
        inputs = [parameter.binding for parameter in signature.parameters if parameter.binding]
        operands = [binding.name for binding in inputs if form_of(binding) == "array"]
        results = [result.name if is_array(result) else "" for result in kernel_results(signature, self.conventions)]
        results += [array.name for array in scratch_results(signature, self.conventions)]
        places = [_place(binding, operands, results) for binding in bindings_by_slot(signature)]
        origin = f"CWRAP_DECLARED_IN({string_literal(at.source.name)})"
        counts = f"/* operands */ {len(operands)}, /* results */ {len(results)}"
        if signature.lists or signature.stateful:  # the items of lists, and the token that orders calls, come last
            counts += ", /* or more */ true"
        table = "places" if places else "nullptr"
        call_type = "ReplayedCall" if declared_graph(signature) else call_class(signature)
        start = wrapped(f"cwrap::xla::{call_type} call(", [f"signature_{wrapper.symbol}", "frame", origin], ",")
        code = f"{start}\n    {table}, {counts});"
        call = Statement(code, at=at, stage=Stage.PREPARE, blames_declaration=True)
        return [places_table(places), call] if places else [call]

    def entries(self, plan: Plan) -> dict[str, Any]:
        kernels = [Kernel(wrapper.symbol, f"wrap_{wrapper.symbol}", [wrapper]) for wrapper in plan.wrappers]
        # On the platform that an overload lacks, it gets a handler that says so. XLA would say only NOT_FOUND.
        for device in Device:
            if wrappers := [wrapper for wrapper in plan.wrappers if wrapper.signature.device is device]:
                refusal = f"cwrap::xla::refuse_platform<cwrap::Device::{device.value}>"
                kernels.append(Kernel(f"only on {device.value}", refusal, wrappers))
        return {"kernels": kernels}


TARGET = Jax()
