"""One op, with its fake kernel and its rules for vmap and autograd."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from . import KERNELS, implement
from .dtypes import stored_dtype
from .overloads import REQUIRED, Arguments, Overload, Parameter, as_returned, choose
from .torch_arguments import from_schema, laid_out
from .torch_autograd import autograd_kernel, call_with, version_kernel, with_defaults
from .tracing import result_shapes

LIBRARY = Path(torch.__file__).with_name("lib") / f"libtorch_cpu.{'dylib' if sys.platform == 'darwin' else 'so'}"
# A keyword of such a name would meet a parameter of the functions behind torch.library.register_vmap.
TAKEN_BY_VMAP = {"op", "keyset", "interpreter", "vmap_function"}


def as_tuple(returned: Any) -> tuple[Any, ...]:
    return (returned,) if isinstance(returned, torch.Tensor) else tuple(returned or ())


class Op:
    """One schema, and the overloads that share it."""

    def __init__(self, registry: Any, name: str, overloads: list[Overload]) -> None:
        packet, _, variant = name.partition(".")
        self.registry, self.overloads = registry, overloads
        self.op = getattr(getattr(getattr(torch.ops, registry.namespace), packet), variant or "default")

    def choose(self, values: Sequence[Any]) -> tuple[Overload, Arguments]:
        return choose(self.overloads, (), from_schema(self.overloads[0], values))

    def devices_of(self, overload: Overload, arguments: Arguments) -> tuple[Any, Any]:
        """Where the results go that are declared for the CPU, and those for a GPU."""
        firsts: dict[bool, Parameter] = {}
        for each in overload.arrays:
            tensor = arguments[each.name]
            if not isinstance(tensor, torch.Tensor) or (each.looped and not tensor.ndim and tensor.is_cpu):
                continue  # the second may have been a number, which goes with any device
            first = firsts.setdefault(each.device == "cuda", each)
            if not each.suits_device(tensor):
                raise self.registry.wrong_device(overload, each, tensor)
            if tensor.device != arguments[first.name].device:
                problem = f"{each.name} is on {tensor.device}, but {first.name} is on {arguments[first.name].device}"
                raise self.registry.errors.both("ValueError", "RuntimeError", f"{overload.name}(): {problem}")
        found = {on_gpu: arguments[each.name].device for on_gpu, each in firsts.items()}
        is_meta = any(each.type == "meta" for each in found.values())
        return found.get(False, "meta" if is_meta else "cpu"), found.get(True, "meta" if is_meta else "cuda")

    def fake(self, /, *args: Any, **kwargs: Any) -> Any:
        values = with_defaults(self.op, args, kwargs)
        overload, arguments = self.choose(values)
        cpu, gpu = self.devices_of(overload, arguments)
        results = []
        for result, shape in zip(overload.results, result_shapes(overload, arguments), strict=True):
            strides, step = [0] * len(shape), 1
            innermost_first = range(len(shape)) if result.fortran else reversed(range(len(shape)))
            for axis in innermost_first:
                strides[axis] = step
                step = step * torch.sym_max(shape[axis], 1)
            dtype = result.dtype if not result.shape else stored_dtype(result.dtype)
            device = gpu if result.on_gpu else cpu
            results.append(torch.empty_strided(shape, strides, dtype=getattr(torch, dtype), device=device))
        return as_returned(results)

    def backward(
        self, values: Sequence[Any], results: Sequence[Any], grads: Sequence[Any], needed: Sequence[bool]
    ) -> list[Any]:
        overload, known = self.choose(values)
        names = [each.name for each in self.op._schema.arguments]
        for each, value, grad in zip(overload.results, results, grads, strict=True):
            known.setdefault(each.name, value)
            known[f"grad_{each.name}"] = grad
        wanted = [name for name, is_needed in zip(names, needed, strict=True) if is_needed]
        found = self.registry.gradients(overload, known, wanted, self.registry.call_backward)
        return [
            found[name].reshape(value.shape) if name in found else None
            for name, value in zip(names, values, strict=True)
        ]

    def is_taken(self, position: int) -> bool:
        """Whether a backward function takes this argument, or past the arguments, this result."""
        names = [each.name for each in self.op._schema.arguments] + [each.name for each in self.overloads[0].results]
        backwards = [self.registry.overloads.get(each.backward or "") for each in self.overloads]
        return any(p.name == names[position] for each in backwards if each for p in each.parameters)

    def vmap(self, info: Any, in_dims: Sequence[int | None], /, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        values, size = with_defaults(self.op, args, kwargs), info.batch_size
        dims = [*in_dims, *[None] * (len(values) - len(in_dims))]
        overload = self.choose(values)[0]
        declared = {each.name: each for each in overload.arrays}
        arrays = {
            i: declared[each.name]
            for i, each in enumerate(self.op._schema.arguments)
            if each.name in declared and values[i] is not None
        }
        if any(each.in_place and dims[i] is None for i, each in arrays.items()):
            raise ValueError(f"{overload.name}(): under vmap, an array that is written in place must be mapped")
        moved = [value if dim is None else value.movedim(dim, 0) for value, dim in zip(values, dims, strict=True)]

        def run(given: list[Any]) -> Any:
            strict = {i: each for i, each in arrays.items() if not each.looped}
            dense = [laid_out(value, strict[i].fortran) if i in strict else value for i, value in enumerate(given)]
            result = call_with(self.op, dense, self.op)
            for i, each in strict.items():
                if each.in_place and not (given[i].is_contiguous() and not each.fortran):
                    given[i].copy_(dense[i])
            return result

        is_one_call = overload.batched and all(each.batched or dims[i] is None for i, each in arrays.items())
        if is_one_call and overload.has_loop:
            looped = {
                i: moved[i].ndim - each.fixed - (dims[i] is not None) for i, each in arrays.items() if each.looped
            }
            for i, leading in looped.items():  # the mapped axis goes before those of every operand
                if dims[i] is not None:
                    moved[i] = moved[i][(slice(None), *[None] * (max(looped.values()) - leading))]
            result = run(moved)
        elif is_one_call:
            spread = [i for i, each in arrays.items() if each.batched and dims[i] is None]
            result = run([value.expand(size, *value.shape) if i in spread else value for i, value in enumerate(moved)])
        elif size == 0:
            row = [v if dim is None else v.new_empty(v.shape[1:]) for v, dim in zip(moved, dims, strict=True)]
            result = call_with(self.op, row, self.fake)
            result = as_returned([each.new_empty((0, *each.shape)) for each in as_tuple(result)])
        else:
            rows = [
                run([v if dim is None else v[row] for v, dim in zip(moved, dims, strict=True)]) for row in range(size)
            ]
            result = as_returned([torch.stack(column) for column in zip(*map(as_tuple, rows), strict=True)])
        return result, as_returned([0 for _ in as_tuple(result)])

    def vmap_with_hidden_keywords(self, /, *args: Any, **kwargs: Any) -> Any:
        from torch._functorch.autograd_function import custom_function_call_vmap_helper
        from torch._functorch.pyfunctorch import retrieve_current_functorch_interpreter

        rule = functools.partial(self.vmap, **kwargs)
        return custom_function_call_vmap_helper(retrieve_current_functorch_interpreter(), rule, self.op, *args)

    def register(self, library: Any, name: str) -> None:
        arrays, qualified = self.overloads[0].arrays, f"{self.registry.namespace}::{name}"
        # With no tensor to dispatch on, only a composite kernel is ever found.
        keys = [
            "CPU"
            if any(not each.nullable and each.default is REQUIRED for each in arrays)
            else "CompositeExplicitAutograd"
        ]
        if keys == ["CPU"] and any(each.on_gpu for each in self.overloads):  # the kernel checks each tensor's device
            keys.append("CUDA")
        for key in keys:
            implement(str(LIBRARY), self.registry.namespace, key, name, KERNELS[f"::{name}"])
        torch.library.register_fake(qualified, self.fake, lib=library)
        if not arrays:
            return
        written = [i for i, each in enumerate(self.op._schema.arguments) if each.is_write]
        library.impl(
            name, autograd_kernel(self.op, bool(written), self.backward, self.is_taken), "Autograd", with_keyset=True
        )
        if written:
            library.impl(name, version_kernel(self.op, written), "ADInplaceOrView", with_keyset=True)
        keywords = {each.name for each in self.op._schema.arguments if each.kwarg_only}
        if any(each.name in keywords for each in arrays):  # PyTorch has no vmap rules for those
            return
        if keywords & TAKEN_BY_VMAP:
            library.impl(name, self.vmap_with_hidden_keywords, "FuncTorchBatched")
        else:
            torch.library.register_vmap(qualified, self.vmap, lib=library)
