"""One op in `torch.ops`: its schema, its fake kernel, and the registration of all its kernels."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from .. import KERNELS, implement
from ..shared.dtypes import stored_dtype
from ..shared.flattening import flattened
from ..shared.matching import is_on_right_device
from ..shared.overloads import choose
from ..shared.plan import REQUIRED, Arguments, Backward, Overload, Parameter, Source, as_returned
from ..shared.shapes import planned_results
from .arguments import from_schema
from .autocast import Casts
from .autograd import register_autograd
from .compiling import tag_caches
from .effects import keep_in_order, refuse_unordered
from .errors import wrong_device
from .schema_calls import arguments_of, with_defaults
from .strides import result_strides
from .vmap import register_randomness, register_vmap

if TYPE_CHECKING:
    from .registry import Registry

# The library in which frameworks/torch_shim.h finds the stable ABI.
LIBRARY = Path(torch.__file__).with_name("lib") / f"libtorch_cpu.{'dylib' if sys.platform == 'darwin' else 'so'}"


class Schema(NamedTuple):
    """The plan of an op. targets/torch/schemas.py works it out."""

    text: str
    symbols: list[str]  # of the overloads that it chooses among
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
    """An op that is already defined. Its overloads have the same parameters and results, with other dtypes."""

    def __init__(self, registry: Registry, name: str, schema: Schema, overloads: list[Overload], casts: Casts) -> None:
        self.registry, self.name, self.schema, self.overloads, self.casts = registry, name, schema, overloads, casts
        packet, _, variant = name.partition(".")
        # PyTorch's own object, such as torch.ops.kernels.softmax.default.
        self.handle = getattr(getattr(getattr(torch.ops, registry.namespace), packet), variant or "default")
        self.argument_names = [argument.name for argument in arguments_of(self.handle)]
        self.is_stateful = any(overload.stateful for overload in overloads)
        in_place = {parameter.name for parameter in overloads[0].parameters if (parameter.item or parameter).in_place}
        self.written = [position for position, name in enumerate(self.argument_names) if name in in_place]
        arrays = [parameter.item or parameter for parameter in overloads[0].parameters]
        constants = {array.name for array in arrays if not array.differentiable}
        # The positions of the arguments with `differentiable: false`.
        self.constants = [position for position, name in enumerate(self.argument_names) if name in constants]

    def register(self, library: Any) -> None:
        first = self.overloads[0]
        # Where a call may have no tensor to dispatch on, only a composite kernel is ever found.
        keys = ["CompositeExplicitAutograd"]
        if any(not array.nullable and array.default is REQUIRED for array in first.arrays):
            keys = ["CPU", "CUDA"] if any(overload.on_gpu for overload in self.overloads) else ["CPU"]
        for key in keys:  # one C++ function serves them all, and checks each tensor's device
            implement(str(LIBRARY), self.registry.namespace, key, self.name, KERNELS[f"::{self.name}"])
        torch.library.register_fake(self.handle, self._fake_kernel, lib=library)
        if self.schema.has_effect:
            keep_in_order(self.handle, self.written, library, self.name, self.schema.text)
        if self.is_stateful:
            register_randomness(self, library)
        if any((parameter.item or parameter).kind == "array" for parameter in first.parameters):
            register_autograd(self, library)
            register_vmap(self, library)
            self.casts.register(self.handle, library, self.name)

    def choose(self, values: Sequence[Any]) -> tuple[Overload, Arguments]:
        """The overload that the C++ kernel runs for these values of the schema's arguments."""
        return choose(self.overloads, (), from_schema(self.overloads[0], values))

    @functools.cached_property
    def placeholder_dtypes(self) -> list[Any] | None:
        """For each result, the dtype of its placeholder, or None if it has no `when`. None if the overloads differ."""
        first, *others = (
            [getattr(torch, result.placeholder_dtype) if result.when else None for result in overload.results]
            for overload in self.overloads
        )
        return first if all(other == first for other in others) else None

    # What autograd needs. It is found on first use, since a backward function may be defined after this op.

    @functools.cached_property
    def backward_plans(self) -> list[Backward]:
        """Those of the overloads whose backward function was compiled."""
        plans = [overload.backward for overload in self.overloads]
        return [plan for plan in plans if plan and plan.symbol in self.registry.overloads]

    @functools.cached_property
    def is_saved(self) -> list[bool]:
        """For each argument and then each result, whether a backward function takes it."""
        taken = {source for plan in self.backward_plans for source in plan.sources.values()}
        sources = [Source("argument", name) for name in self.argument_names]
        sources += [Source("result", result.name) for result in self.overloads[0].results]
        return [source in taken for source in sources]

    @functools.cached_property
    def guarded(self) -> list[int]:
        """The positions of the results without a gradient that stay in the graph, so that one can be refused."""
        names = {name for plan in self.backward_plans for name in plan.guarded}
        return [position for position, result in enumerate(self.overloads[0].results) if result.name in names]

    @functools.cached_property
    def constant_results(self) -> list[int]:
        """The positions of the other results that have no gradient."""
        results = enumerate(self.overloads[0].results)
        return [position for position, result in results if not result.differentiable and position not in self.guarded]

    # The fake kernel, which gives tensors without data while PyTorch traces.

    def _fake_kernel(self, /, *args: Any, **kwargs: Any) -> Any:
        tag_caches()
        if self.schema.has_effect:
            refuse_unordered(self.overloads[0].name)
        return self.empty_results(*args, **kwargs)

    def empty_results(self, /, *args: Any, **kwargs: Any) -> Any:
        """Checks a call, and returns tensors with the dtypes, devices, shapes and strides of its real results."""
        overload, arguments = self.choose(with_defaults(self.handle, args, kwargs))
        cpu, gpu = self._result_devices(*flattened(overload, arguments))
        tensors = []
        for result, shape in planned_results(overload, arguments):
            dtype = getattr(torch, stored_dtype(result.dtype) if result.shape else result.dtype)
            strides = result_strides(result, shape, arguments)
            tensors.append(torch.empty_strided(shape, strides, dtype=dtype, device=gpu if result.on_gpu else cpu))
        return as_returned(tensors)

    def _result_devices(self, overload: Overload, arguments: Arguments) -> tuple[Any, Any]:
        """Checks the inputs' devices. Returns that of the results declared for the CPU, and that of those for a GPU."""
        first_arrays: dict[bool, Parameter] = {}  # by whether it is declared for a GPU
        for array in overload.arrays:
            tensor = arguments[array.name]
            if not isinstance(tensor, torch.Tensor):
                continue
            may_be_number = array.looped or (array.traced and not array.on_gpu)
            if may_be_number and not tensor.ndim and tensor.is_cpu:  # a number goes with any device
                continue
            if not is_on_right_device(array, tensor):
                raise wrong_device(self.registry.errors, overload, array, tensor)
            first = first_arrays.setdefault(array.device == "cuda", array)
            if tensor.device != arguments[first.name].device:
                problem = f"{array.name} is on {tensor.device}, but {first.name} is on {arguments[first.name].device}"
                raise self.registry.errors.both("ValueError", "RuntimeError", f"{overload.name}(): {problem}")
        devices = {on_gpu: arguments[array.name].device for on_gpu, array in first_arrays.items()}
        is_meta = any(device.type == "meta" for device in devices.values())
        return devices.get(False, "meta" if is_meta else "cpu"), devices.get(True, "meta" if is_meta else "cuda")
