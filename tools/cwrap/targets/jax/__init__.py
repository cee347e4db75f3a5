"""The `jax` target: each function is an XLA FFI custom call."""

from __future__ import annotations

from typing import Any

from cwrap.analysis.binding import Binding
from cwrap.analysis.kind import Device
from cwrap.analysis.surroundings import Conventions
from cwrap.model.text import string_literal
from cwrap.pipeline.plan import Plan
from cwrap.pipeline.statements import Stage, Statement
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets.frameworks import Framework, Kernel
from cwrap.targets.frameworks.kernels import (
    call_class,
    entries_of,
    form_of,
    is_array,
    kernel_results,
    places_table,
    scratch_results,
)


def _place(binding: Binding, operands: list[str], results: list[str]) -> str:
    name = binding.name
    label = string_literal("ctx.value" if name == "ctx" else name)  # as in embedded/jax_ffi.py
    if form_of(binding) != "array":
        return f"argument({label})"
    if name in operands and name in results:
        return f"operand_and_result({label}, {operands.index(name)}, {results.index(name)})"
    if name in operands:
        return f"operand({label}, {operands.index(name)})"
    return f"result({label}, {results.index(name)})" if name in results else f"workspace({label})"


class Jax(Framework):
    name, suffix, runtime = "jax", "_jax", "jax.h"
    conventions = Conventions(has_out=False, returns_written=True, traces=True, returns_gpu_scratch=True)
    array_type, accepted_array_type = "jax.Array", "jax.typing.ArrayLike"
    modules = (
        "stack",
        "jax_sharding",
        "jax_lists",
        "jax_arguments",
        "jax_devices",
        "jax_hoisting",
        "jax_control_flow",
        "jax_effects",
        "jax_ffi",
        "jax_eager",
        "jax_gradients",
        "jax_registry",
    )

    def call_statements(self, wrapper: Wrapper) -> list[Statement]:
        signature, at = wrapper.signature, wrapper.signature.option.at
        operands = [each.name for each in signature.parameters if each.binding and form_of(each.binding) == "array"]
        results = [each.name if is_array(each) else "" for each in kernel_results(signature, self.conventions)]
        results += [each.name for each in scratch_results(signature, self.conventions)]
        places = [_place(binding, operands, results) for binding in entries_of(signature)]
        origin = f"CWRAP_DECLARED_IN({string_literal(at.source.name)})"
        counts = f"/* operands */ {len(operands)}, /* results */ {len(results)}"
        if signature.lists or signature.stateful:
            counts += ", /* or more */ true"
        table = "places" if places else "nullptr"
        start = f"cwrap::xla::{call_class(signature)} call(signature_{wrapper.symbol}, frame, {origin},"
        code = f"{start}\n    {table}, {counts});"
        call = Statement(Stage.PREPARE, code, "", at, located=True)
        return [places_table(places), call] if places else [call]

    def entries(self, plan: Plan) -> dict[str, Any]:
        kernels = [Kernel(each.symbol, f"wrap_{each.symbol}", [each]) for each in plan.wrappers]
        for device in Device:
            if own := [each for each in plan.wrappers if each.signature.device is device]:
                refusal = f"cwrap::xla::refuse_platform<cwrap::Device::{device.value}>"
                kernels.append(Kernel(f"only on {device.value}", refusal, own))
        return {"kernels": kernels}


TARGET = Jax()
