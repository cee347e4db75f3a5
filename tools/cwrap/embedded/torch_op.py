"""One op, with its fake kernel and its gradients."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

from . import KERNELS, implement
from .dtypes import stored_dtype
from .flattening import flattened
from .overloads import REQUIRED, Arguments, Overload, Parameter, as_returned, choose
from .torch_arguments import arguments_of, from_schema, with_defaults
from .torch_autocast import Casts
from .torch_autograd import register_autograd
from .torch_compile import tag_caches
from .torch_effects import keep_in_order, refuse_unordered
from .torch_vmap import register_randomness, register_vmap
from .tracing import result_shapes

LIBRARY = Path(torch.__file__).with_name("lib") / f"libtorch_cpu.{'dylib' if sys.platform == 'darwin' else 'so'}"


class Schema(NamedTuple):
    text: str
    symbols: list[str]  # of its overloads
    has_effect: bool = False  # a compiled graph must keep each call, in order
    is_capturable: bool = True  # a CUDA graph may replay it

    def define(self, library: Any, name: str) -> None:
        tags = [torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides]
        if not self.is_capturable:
            tags.append(torch.Tag.cudagraph_unsafe)
        # This keeps TorchScript from merging calls. It is not allowed for an op that writes, which is never merged.
        is_conservative = self.has_effect and "!)" not in self.text
        library.define(name + self.text, "CONSERVATIVE" if is_conservative else "", tags=tags)


class Op:
    """One schema, and the overloads that share it."""

    def __init__(self, registry: Any, name: str, schema: Schema, overloads: list[Overload], casts: Casts) -> None:
        packet, _, variant = name.partition(".")
        self.registry, self.schema, self.overloads, self.casts = registry, schema, overloads, casts
        self.is_stateful = any(each.stateful for each in overloads)
        self.op = getattr(getattr(getattr(torch.ops, registry.namespace), packet), variant or "default")
        self.names = [each[0] for each in arguments_of(self.op)]
        in_place = {each.name for each in overloads[0].parameters if (each.item or each).in_place}
        self.written = [position for position, name in enumerate(self.names) if name in in_place]

    def choose(self, values: Sequence[Any]) -> tuple[Overload, Arguments]:
        return choose(self.overloads, (), from_schema(self.overloads[0], values))

    def devices_of(self, overload: Overload, arguments: Arguments) -> tuple[Any, Any]:
        """Where the results go that are declared for the CPU, and those for a GPU."""
        firsts: dict[bool, Parameter] = {}
        for each in overload.arrays:
            tensor = arguments[each.name]
            may_be_number = each.looped or (each.traced and not each.on_gpu)
            if not isinstance(tensor, torch.Tensor) or (may_be_number and not tensor.ndim and tensor.is_cpu):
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
        tag_caches()
        if self.schema.has_effect:
            refuse_unordered(self.overloads[0].name)
        return self.empty_results(*args, **kwargs)

    def empty_results(self, /, *args: Any, **kwargs: Any) -> Any:
        values = with_defaults(self.op, args, kwargs)
        overload, arguments = self.choose(values)
        cpu, gpu = self.devices_of(*flattened(overload, arguments))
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

    def backward(self, values: list[Any], results: list[Any], grads: Sequence[Any], needed: set[int]) -> list[Any]:
        overload, known = self.choose(values)
        for each, value, grad in zip(overload.results, results, grads, strict=True):
            known.setdefault(each.name, value)
            known[f"grad_{each.name}"] = grad
        wanted = [self.names[i] for i in sorted(needed)]
        found = self.registry.gradients(overload, known, wanted, self.registry.call_backward)
        pairs = zip(self.names, values, strict=True)
        return [found[name].reshape(value.shape) if name in found else None for name, value in pairs]

    @functools.cached_property
    def backwards(self) -> list[Overload | None]:
        """Of each overload. They may be defined after this op."""
        return [self.registry.overloads.get(each.backward or "") for each in self.overloads]

    @functools.cached_property
    def _taken(self) -> list[bool]:
        taken = {parameter.name for each in self.backwards if each for parameter in each.parameters}
        return [name in taken for name in (*self.names, *(each.name for each in self.overloads[0].results))]

    @functools.cached_property
    def watched(self) -> list[int]:
        """The saved results that stay in the graph, so that a second derivative through one is noticed."""
        results = [(each, i, result) for each in self.overloads for i, result in enumerate(each.results)]
        return sorted(
            {i for each, i, result in results if result.saved and not self.registry.is_accounted_for(each, result)}
        )

    def is_taken(self, position: int) -> bool:
        return self._taken[position]

    def register(self, library: Any, name: str) -> None:
        first = self.overloads[0]
        # With no tensor to dispatch on, only a composite kernel is ever found.
        keys = ["CompositeExplicitAutograd"]
        if any(not each.nullable and each.default is REQUIRED for each in first.arrays):
            keys = ["CPU", "CUDA"] if any(each.on_gpu for each in self.overloads) else ["CPU"]
        for key in keys:  # the kernel checks each tensor's device
            implement(str(LIBRARY), self.registry.namespace, key, name, KERNELS[f"::{name}"])
        torch.library.register_fake(self.op, self.fake, lib=library)
        if self.schema.has_effect:
            keep_in_order(self.op, self.written, library, name, self.schema.text)
        if self.is_stateful:
            register_randomness(self, library, name)
        if any((each.item or each).kind == "array" for each in first.parameters):
            register_autograd(self, library, name)
            register_vmap(self, library, name)
            self.casts.register(self.op, library, name)
