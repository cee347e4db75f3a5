"""The `jax` target: each function is an XLA FFI custom call."""

from __future__ import annotations

from typing import Any

from cwrap.pipeline.driver import Plan
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets.frameworks import Framework, Kernel, declared_at
from cwrap.targets.frameworks.descriptions import made


class Jax(Framework):
    name, suffix, runtime = "jax", "_jax", "jax.h"
    array_type = "jax.Array"
    returns_written = True
    runtime_files = ("sharding.py", "arguments.py", "runtime.py")

    def call_statements(self, wrapper: Wrapper) -> list[str]:
        given = [parameter.binding for parameter in wrapper.parameters if parameter.binding]
        operands = [binding for binding in given if binding.array]
        results = [each.binding for each in made(wrapper, True)]
        places = []
        for binding in (*given, *wrapper.hidden):
            positions = [group.index(binding) if binding in group else -1 for group in (operands, results)]
            name = "ctx.value" if binding.name == "ctx" else binding.name  # as in runtime.py
            places.append(f'{{"{name}", {positions[0]}, {positions[1]}}}' if binding.array else f'{{"{name}"}}')
        listed = ", ".join(places) or '{""}'
        counts = f"/* operands */ {len(operands)}, /* results */ {len(results)}"
        return [
            f"static constexpr cwrap::xla::Place places[] = {{{listed}}};",
            f"cwrap::xla::Call call(signature_{wrapper.symbol}, frame, {declared_at(wrapper)}, places, {counts});",
        ]

    def entries(self, plan: Plan) -> dict[str, Any]:
        return {"kernels": [Kernel(each.symbol, f"wrap_{each.symbol}", [each]) for each in plan.wrappers]}


TARGET = Jax()
