"""Which device and which stream a function runs on, where each of its arrays is, and the sizes of its launch."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cwrap.analysis.keys import ARGUMENT_DEVICE, CASES, CUDA, DEVICE, LAUNCH, SETS_STREAM, VALUE
from cwrap.analysis.signature import CResult, LaunchSize, Signature
from cwrap.model.devices import Device
from cwrap.model.errors import Error, located_at
from cwrap.model.location import Location, place_of
from cwrap.model.nodes import Argument, Module, Option
from cwrap.model.shapes import Number, parse_launch_size

WITH_CUDA = "CWRAP_WITH_CUDA"  # a macro that a build with CUDA defines
MAX_LAUNCH_DIMENSIONS = 3
STREAM_TYPES = ("cudaStream_t", "CUstream")
CALLERS_STREAM = "call.stream()"
DEFAULT_STREAM = "nullptr"


def launches(option: Option) -> bool:
    """Whether it calls a __global__ function."""
    return bool(option.get(LAUNCH)) or any("launch" in case for case in option.get(CASES) or ())


def device_of(option: Option) -> Device:
    return Device.CUDA if launches(option) or option.get(DEVICE) == "cuda" else Device.CPU


def device_of_argument(argument: Argument, of_function: Device) -> Device:
    """An array is on its function's device, unless it has `device: cpu`."""
    declared = argument.get(ARGUMENT_DEVICE)
    if declared == "cuda":
        at = argument.where(ARGUMENT_DEVICE)
        if not argument.shape:
            hint = f"for one value there, write `{argument.name}[1]`"
            raise Error(f"only an array can be on a GPU, and '{argument.name}' is none", at, hint)
        if of_function is Device.CPU:
            hint = "put `device: cuda` on the function, and `device: cpu` on the arrays that it does not cover"
            raise Error(f"'{argument.name}' is on a GPU, but its function is not", at, hint)
    return Device.CPU if declared == "cpu" else of_function


def other_streams(signature: Signature) -> list[str]:
    """C++ for each stream that C works on in place of the caller's. The wrapper orders the caller's stream with those.

    A function that is given no stream works on the default one. Only the declaration can say otherwise, with
    `sets_stream`, since a hook that names `stream` may merely print it.
    """
    if not signature.runs_on_gpu or signature.launch or signature.option.get(SETS_STREAM):
        return []
    streams = [
        binding
        for binding in signature.bindings.values()
        if binding.argument.ctype.name in STREAM_TYPES and binding.passing.instead != ""
    ]
    if not streams:
        return [DEFAULT_STREAM]
    return [
        f"cudaStream_t({binding.variable})"
        for binding in streams
        if binding.argument.get(VALUE, CALLERS_STREAM) not in (CALLERS_STREAM, "stream")
    ]


def launch_sizes(launch: Mapping[str, Any] | None, function_at: Location) -> tuple[LaunchSize, ...]:
    """Parses the key `launch`. A flag counts as a size, since it too may be an expression."""
    if not launch:
        return ()
    sizes, launch_at = [], place_of(next(iter(launch)), function_at)
    for key in ("grid", "block", "cluster", "shared", "cooperative", "programmatic"):
        value = launch.get(key, False)
        if isinstance(value, bool):
            if value:
                sizes.append(LaunchSize(key, (Number(1, "true"),), ("true",), launch_at))
            continue
        texts = (value,) if isinstance(value, str) else value
        at = place_of(texts[0], launch_at) if texts else launch_at
        if not 1 <= len(texts) <= MAX_LAUNCH_DIMENSIONS:
            raise Error(f"`{key}` has one to three sizes, got {len(texts)}", at, f"write `{key}: [x, y]`")
        if texts[0].startswith("dim3"):
            raise Error(f"`{key}` is a list of sizes, not a dim3", at, f"write `{key}: [x, y]`")
        with located_at(at):
            sizes.append(LaunchSize(key, tuple(map(parse_launch_size, texts)), tuple(texts), at))
    return tuple(sizes)


def is_cuda_optional(module: Module) -> bool:
    """Whether the module also builds without CUDA, and then lacks the functions that need it."""
    return bool(module.get(CUDA, {}).get("optional"))


def with_cuda_condition(condition: str | None, device: Device, c_result: CResult | None, module: Module) -> str | None:
    """Adds to a function's preprocessor condition, if it needs CUDA and that is optional."""
    needs_cuda = device is Device.CUDA or (c_result is not None and c_result.is_cuda_status)
    if not needs_cuda or not is_cuda_optional(module):
        return condition
    return f"defined({WITH_CUDA}) && ({condition})" if condition else f"defined({WITH_CUDA})"
