"""The `torch` target: each function is a custom op, on PyTorch's stable ABI."""

from __future__ import annotations

from typing import Any

from cwrap.pipeline.driver import Plan
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets.frameworks import Framework, Kernel
from cwrap.targets.frameworks.descriptions import made
from cwrap.targets.signatures import summary
from cwrap.targets.torch.schemas import ops_of


class Torch(Framework):
    name, suffix, runtime = "torch", "_torch", "torch.h"
    array_type = "torch.Tensor"
    returns_written = False
    runtime_files = ("autograd.py", "arguments.py", "op.py", "runtime.py")

    def call_statements(self, wrapper: Wrapper) -> list[str]:
        results = [each.binding for each in made(wrapper, False)]
        entries = [*(parameter.binding for parameter in wrapper.parameters), *wrapper.hidden]
        places = ", ".join(str(results.index(each) if each in results else -1) for each in entries) or "-1"
        return [
            f"static constexpr int places[] = {{{places}}};",
            f"cwrap::aten::Call call(signature_{wrapper.symbol}, stack, places, /* results */ {len(results)});",
        ]

    def entries(self, plan: Plan) -> dict[str, Any]:
        ops = [op for function in plan.functions for op in ops_of(function)]
        last_op = {id(wrapper): op for op in ops for wrapper in op.wrappers}
        kernels = [Kernel(each.symbol, last_op[id(each)].symbol, [each]) for each in plan.wrappers]
        kernels += [Kernel(f"::{op.name}", op.symbol, op.wrappers) for op in ops]
        return {"ops": ops, "kernels": kernels, "summary": summary}

    def python_preamble(self, plan: Plan) -> str:
        ops = [op for function in plan.functions for op in ops_of(function)]
        entries = (f"    {op.name!a}: ({op.schema!a}, {[each.symbol for each in op.wrappers]!a}),\n" for op in ops)
        return f"\n\nSCHEMAS = {{\n{''.join(entries)}}}\n"


TARGET = Torch()
