"""The `torch` target: each function is a custom op, on PyTorch's stable ABI."""

from __future__ import annotations

from typing import Any

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.surroundings import Conventions
from cwrap.pipeline.functions import Function
from cwrap.pipeline.plan import Plan
from cwrap.pipeline.statements import Stage, Statement
from cwrap.pipeline.wrapper import Wrapper
from cwrap.targets.frameworks import Framework, Kernel
from cwrap.targets.frameworks.kernels import call_class, entries_of, is_array, made_results, places_table
from cwrap.targets.overloads import overload_entry
from cwrap.targets.torch.schemas import ops_of


def _place(binding: Binding, results: list[str]) -> str:
    if binding.name in results:
        return f'result("{binding.name}", {results.index(binding.name)})'
    return f'workspace("{binding.name}")' if binding.role is Role.WORKSPACE else f'argument("{binding.name}")'


def _boxed(symbol: str) -> str:
    return f"cwrap::aten::boxed<{symbol}>"


def _overload_entry(wrapper: Wrapper) -> str:
    return overload_entry(f"wrap_{wrapper.symbol}", wrapper.signature, "const cwrap::aten::Stack&")


class Torch(Framework):
    name, suffix, runtime = "torch", "_torch", "torch.h"
    conventions = Conventions(has_out=False, traces=True)
    array_type = accepted_array_type = "torch.Tensor"
    modules = (
        "stack",
        "torch_private",
        "torch_numbers",
        "torch_arguments",
        "torch_compile",
        "torch_dispatch",
        "torch_effects",
        "torch_autograd",
        "torch_autocast",
        "torch_fx",
        "torch_vmap",
        "torch_op",
        "torch_recording",
        "torch_eager",
        "torch_registry",
    )

    def call_statements(self, wrapper: Wrapper) -> list[Statement]:
        statements = self._declare_call(wrapper)
        if wrapper.signature.stateful:
            statements.append(Statement(Stage.PREPARE, f'cwrap::aten::refuse_replay("{wrapper.symbol}");', "", None))
        return statements

    def _declare_call(self, wrapper: Wrapper) -> list[Statement]:
        results = [each.name if is_array(each) else "" for each in made_results(wrapper.signature)]
        call = f"cwrap::aten::{call_class(wrapper.signature)} call"
        code = f"{call}(signature_{wrapper.symbol}, stack, /* results */ {len(results)}"
        if not any(results):
            return [Statement(Stage.PREPARE, f"{code});", "", None)]
        places = [_place(binding, results) for binding in entries_of(wrapper.signature)]
        return [places_table(places), Statement(Stage.PREPARE, f"{code}, places);", "", None)]

    def entries(self, plan: Plan) -> dict[str, Any]:
        ops = [op for function in plan.functions for op in ops_of(function)]
        last_op = {id(wrapper): op for op in ops for wrapper in op.wrappers}
        kernels = [Kernel(each.symbol, _boxed(last_op[id(each)].symbol), [each]) for each in plan.wrappers]
        kernels += [Kernel(f"::{op.name}", _boxed(op.symbol), op.wrappers) for op in ops]
        return {"ops": ops, "kernels": kernels, "overload_entry": _overload_entry}

    def schemas(self, function: Function) -> list[str]:
        return [op.name + op.schema for op in ops_of(function)]


TARGET = Torch()
