"""Run time, in a torch module: defines each op, with its fake kernel and its rules for vmap and autograd."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from cwrap.targets.frameworks.half.dtypes import (
    packed_bits,
    stored_dtype,
)
from cwrap.targets.frameworks.half.overloads import Arguments, Overload, Parameter, choose
from cwrap.targets.frameworks.half.registry import BaseRegistry
from cwrap.targets.frameworks.half.tracing import EXTREMES, result_shapes
from cwrap.targets.torch.autograd import autograd_kernel, call_with, version_kernel, with_defaults

EXTREMES.update(min=torch.sym_min, max=torch.sym_max)
EXACT_TYPES = {"bool": (bool,), "int": (int,), "float": (float, int), "str": (str,), "char": (str,)}
LIBRARY = Path(torch.__file__).with_name("lib") / f"libtorch_cpu.{'dylib' if sys.platform == 'darwin' else 'so'}"


def to_schema(overload: Overload, arguments: Arguments) -> tuple[list[Any], Arguments]:
    """The op's positional and keyword arguments. A complex number is two floats there."""
    args: list[Any] = []
    kwargs: Arguments = {}
    for each in overload.parameters:
        value = arguments[each.name]
        named = {each.name: None if value is ... else value}
        if each.kind == "complex":
            parts = (None, None) if value is ... else (float(value.real), float(value.imag))
            named = {f"{each.name}_real": parts[0], f"{each.name}_imag": parts[1]}
        elif each.dtype == "uint64" and each.kind == "int" and value is not ... and value >= 2**63:
            raise OverflowError(f"{overload.name}(): {each.name} must be below 2**63 in a PyTorch op, got {value}")
        elif each.enum and value is not ...:
            named = {each.name: each.member_name(value)}
        elif each.converts and isinstance(value, (list, tuple)):
            named = {each.name: from_list(overload, each, value)}
        if each.keyword_only:
            kwargs.update(named)
        else:
            args.extend(named.values())
    return args, kwargs


def from_list(overload: Overload, parameter: Parameter, items: Sequence[Any]) -> Any:
    dtype = getattr(torch, "int64" if packed_bits(parameter.dtype) else stored_dtype(parameter.dtype))
    if not torch.can_cast((natural := torch.tensor(items)).dtype, dtype) and natural.numel():
        raise TypeError(f"{overload.name}(): {parameter.name} must hold {parameter.dtype}, got {natural.dtype}")
    tensor = torch.tensor(items, dtype=dtype)
    if not (dtype.is_floating_point or dtype.is_complex) and tensor.tolist() != natural.tolist():
        raise OverflowError(f"{overload.name}(): each element of {parameter.name} must fit {parameter.dtype}")
    return tensor


def from_schema(overload: Overload, values: Sequence[Any]) -> Arguments:
    arguments, remaining = {}, iter(values)
    for each in overload.parameters:
        value = next(remaining)
        if each.kind == "complex":
            imaginary = next(remaining)
            value = None if value is None else complex(value, imaginary or 0)
        arguments[each.name] = each.default if value is None and not each.nullable else value
    return arguments


def laid_out(tensor: Any, fortran: bool) -> Any:
    axes = list(reversed(range(tensor.ndim)))
    return tensor.permute(axes).contiguous().permute(axes) if fortran else tensor.contiguous()


class Op:
    """One schema, and the overloads that share it."""

    def __init__(self, registry: Registry, name: str, overloads: list[Overload]) -> None:
        packet, _, variant = name.partition(".")
        self.registry, self.overloads = registry, overloads
        self.op = getattr(getattr(getattr(torch.ops, registry.namespace), packet), variant or "default")

    def choose(self, values: Sequence[Any]) -> tuple[Overload, Arguments]:
        return choose(self.overloads, (), from_schema(self.overloads[0], values))

    def fake(self, *args: Any, **kwargs: Any) -> Any:
        values = with_defaults(self.op, args, kwargs)
        overload, arguments = self.choose(values)
        device = next((each.device for each in values if isinstance(each, torch.Tensor)), "cpu")
        results = []
        for result, shape in zip(overload.results, result_shapes(overload, arguments), strict=True):
            strides, step = [0] * len(shape), 1
            for axis in range(len(shape))[:: 1 if result.fortran else -1]:
                strides[axis], step = step, step * torch.sym_max(shape[axis], 1)
            dtype = result.dtype if not result.shape else stored_dtype(result.dtype)
            results.append(torch.empty_strided(shape, strides, dtype=getattr(torch, dtype), device=device))
        return results[0] if len(results) == 1 else tuple(results) or None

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

    def vmap(self, info: Any, in_dims: Sequence[int | None], *args: Any, **kwargs: Any) -> tuple[Any, Any]:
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
            dense = [laid_out(value, arrays[i].fortran) if i in arrays else value for i, value in enumerate(given)]
            result = call_with(self.op, dense, self.op)
            for i, each in arrays.items():
                if each.in_place and not (given[i].is_contiguous() and not each.fortran):
                    given[i].copy_(dense[i])
            return result

        if overload.batched and all(each.batched or dims[i] is None for i, each in arrays.items()):
            spread = [i for i, each in arrays.items() if each.batched and dims[i] is None]
            result = run([value.expand(size, *value.shape) if i in spread else value for i, value in enumerate(moved)])
        else:
            rows = [
                run([v if dim is None else v[row] for v, dim in zip(moved, dims, strict=True)]) for row in range(size)
            ]
            count = len(overload.results)
            result = (
                torch.stack(rows) if count == 1 else tuple(map(torch.stack, zip(*rows, strict=True))) if count else None
            )
        return result, (0,) * len(result) if isinstance(result, tuple) else None if result is None else 0

    def register(self, library: Any, name: str) -> None:
        arrays, qualified = self.overloads[0].arrays, f"{self.registry.namespace}::{name}"
        # With no tensor to dispatch on, only a composite kernel is ever found.
        key = "CPU" if any(not each.nullable for each in arrays) else "CompositeExplicitAutograd"
        kernel = self.registry.kernels[self.overloads[0].symbol]
        self.registry.half["implement"](str(LIBRARY), self.registry.namespace, key, name, kernel)
        torch.library.register_fake(qualified, self.fake, lib=library)
        if not arrays:
            return
        written = [i for i, each in enumerate(self.op._schema.arguments) if each.is_write]
        library.impl(
            name, autograd_kernel(self.op, bool(written), self.backward, self.is_taken), "Autograd", with_keyset=True
        )
        if written:
            library.impl(name, version_kernel(self.op, written), "ADInplaceOrView", with_keyset=True)
        if not any(each.keyword_only for each in arrays):  # PyTorch has no vmap rules for those
            torch.library.register_vmap(qualified, self.vmap, lib=library)


class Registry(BaseRegistry):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.ops: dict[str, Any] = {}  # by the symbol of each overload
        # Ops cannot be taken back, so a second import of one build shares them, and another build is refused.
        loaded = vars(torch.library).setdefault("_cwrap_libraries", {})
        build = hashlib.sha256(Path(str(self.module.__file__)).read_bytes()).digest()
        self.library = None if self.namespace in loaded else torch.library.Library(self.namespace, "FRAGMENT")
        if loaded.setdefault(self.namespace, (build, self.library))[0] != build:
            hint = "restart Python, or give the module another name"
            raise ImportError(f"torch.ops.{self.namespace} already holds the ops of another build: {hint}")

    def define(self, name: str, listed: list[Overload]) -> Callable[..., Any]:
        overloads = self.compiled(listed)
        for op_name, (schema, symbols) in self.half["SCHEMAS"].items():
            if sharing := [each for each in overloads if each.symbol in symbols]:
                if self.library:
                    self.library.define(
                        op_name + schema, tags=[torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides]
                    )
                op = Op(self, op_name, sharing)
                if self.library:
                    op.register(self.library, op_name)
                self.ops.update(dict.fromkeys(symbols, op.op))
        ops = [self.ops[each.symbol] for each in overloads]
        is_direct = len(set(ops)) == 1 and all(self.is_direct(each) for each in overloads)
        types = [EXACT_TYPES.get(each.kind) for each in overloads[0].parameters] if is_direct else []

        def entry(*args: Any, **kwargs: Any) -> Any:
            # PyTorch would take a tensor for a number, and a float for a bool.
            if is_direct and all(
                t is None or type(v) in t for t, v in zip(types, (*args, *kwargs.values()), strict=False)
            ):
                return ops[0](*args, **kwargs)
            overload, arguments = choose(overloads, args, kwargs)
            return overload.returned(arguments, self.call(overload, arguments))

        return entry

    @staticmethod
    def is_direct(overload: Overload) -> bool:
        """Whether the op takes and returns just what the Python function does."""
        plain = not any(p.enum or p.converts or p.kind == "complex" or p.default is ... for p in overload.parameters)
        plain = plain and not any(p.kind == "int" and p.dtype == "uint64" for p in overload.parameters)
        return plain and overload.returns == [each.name for each in overload.results]

    def call(self, overload: Overload, arguments: Arguments) -> Sequence[Any]:
        args, kwargs = to_schema(overload, arguments)
        result = self.ops[overload.symbol](*args, **kwargs)
        return (result,) if len(overload.results) == 1 else result or ()

    def call_backward(self, overload: Overload, arguments: Arguments) -> Sequence[Any]:
        """Autograd chooses the strides of a gradient, and the forward function may have converted an input."""
        for each in overload.arrays:
            if (value := arguments[each.name]) is not None:
                arguments[each.name] = laid_out(
                    value if each.match(value) else value.to(getattr(torch, each.dtype)), each.fortran
                )
        return self.call(overload, arguments)

    def zeros_like(self, array: Any) -> Any:
        return torch.zeros(array.shape, dtype=array.dtype, device=array.device)
