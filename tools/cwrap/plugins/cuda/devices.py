"""`device` and `cuda`: a call on the arrays' GPU and the caller's stream, and CUDA's status."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cwrap.analysis.devices import (
    CALLERS_STREAM,
    SETS_STREAM,
    STREAM_TYPES,
    WITH_CUDA,
    device_of,
    is_optional,
    other_streams,
)
from cwrap.analysis.keys import ARGUMENT_DEVICE, CUDA, DEVICE, VALUE
from cwrap.analysis.kind import Device, Kind
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.location import place_of
from cwrap.model.nodes import Argument, Declaration, Module, Option
from cwrap.model.text import GPU_LOCALS
from cwrap.pipeline.base_kind import BaseKind
from cwrap.pipeline.context import Context
from cwrap.pipeline.output import ARCHITECTURE, CudaSettings, Include, Output
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin, with_each_option
from cwrap.pipeline.statements import Stage, variables_in
from cwrap.pipeline.wrapper import Wrapper


class StatusKind(BaseKind):
    cpp = "cudaError_t"
    needs_cuda = True

    def read(self, slot: str) -> str:
        raise Error("a cudaError_t is a status, and only a function's result", hint="declare it as `int`")

    def pack(self, value: str) -> str:
        return self.read(value)

    def received(self, is_returned: bool) -> str:
        return self.cpp  # a header that wants none of CUDA's says `int`


def _is_stream(argument: Argument, ctx: Context) -> bool:
    """Unless the module or a plugin has a meaning of its own for the type."""
    if argument.ctype.name not in STREAM_TYPES or argument.repeats or argument.get(VALUE) is not None:
        return False
    return ctx.find_kind(argument.ctype, argument.at) is None


def _with_streams(option: Option, ctx: Context) -> Option:
    if device_of(option) is Device.CPU or not any(_is_stream(each, ctx) for each in option.arguments):
        return option
    arguments = [each.replace(value=CALLERS_STREAM) if _is_stream(each, ctx) else each for each in option.arguments]
    return option.replace(arguments=arguments)


def _refuse_idle_sets_stream(ctx: Context) -> None:
    """A CPU overload may inherit the key, along with one for a GPU."""
    options = [option for declaration in ctx.module.declarations for option in declaration.options]
    saying = [option for option in options if option.get(SETS_STREAM)]
    in_use = {option.where(SETS_STREAM) for option in saying if device_of(option) is Device.CUDA}
    for at in dict.fromkeys(option.where(SETS_STREAM) for option in saying):
        if at not in in_use:
            ctx.report.add(Error("`sets_stream` is for a function on a GPU", at, "add `device: cuda`, or remove it"))


def _architectures(module: Module) -> tuple[str, ...]:
    archs: tuple[str, ...] = module.get(CUDA, {}).get("archs", ())
    for text in archs:
        if not ARCHITECTURE.fullmatch(text):
            hint = "write a compute capability without its dot, as in `archs: [80, 90]`, or `all-major`"
            raise Error(f"'{text}' is not a GPU architecture", place_of(text, module.at), hint)
    return archs


class CudaDevices(Plugin):
    keys = (CUDA, DEVICE, ARGUMENT_DEVICE, SETS_STREAM)

    def process_declarations(self, declarations: Sequence[Declaration], ctx: Context) -> Iterator[Declaration]:
        _refuse_idle_sets_stream(ctx)
        return with_each_option(declarations, lambda option: _with_streams(option, ctx))

    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        return StatusKind() if ctype.name == StatusKind.cpp and not ctx.entry_for(ctype) else None

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature, body = wrapper.signature, wrapper.body
        if signature.c_result and signature.c_result.kind.needs_cuda:
            body.add(Stage.CHECK_RESULT, "cwrap::cuda::check(call, result);", option.at, needs=("result",))
        if not signature.runs_on_gpu:
            return
        body.add(Stage.ENTER_DEVICE, "call.enter_device();", option.at)
        for name, cpp in GPU_LOCALS.items():
            code = f"[[maybe_unused]] const {cpp} {name} = call.{name}();"
            body.add(Stage.ENTER_DEVICE, code, option.at, provides=(name,), on_demand=True)
        if not signature.launch:
            body.add(Stage.CHECK_RESULT, "call.check_pending();", option.at)
        for stream in other_streams(signature):
            detour = wrapper.fresh("other_stream")
            code = f"cwrap::cuda::OtherStream {detour}(call, call.stream(), {stream});"
            body.add(Stage.ENTER, code, option.at, needs=variables_in(stream))
            body.add(Stage.EXIT, f"{detour}.join();", option.at)

    def process_module(self, module: Module, out: Output) -> None:
        has_gpu_function = any(each.runs_on_gpu for each in out.signatures)
        is_used = has_gpu_function or any(each.c_result and each.c_result.kind.needs_cuda for each in out.signatures)
        args = module.get(CUDA, {}).get("args", ())
        out.build.cuda = CudaSettings(
            is_used or bool(module.get(CUDA)), is_optional(module), _architectures(module), args
        )
        if not is_used:
            return
        is_python = out.ctx.target in PYTHON_TARGETS
        if is_python and has_gpu_function:
            out.include("cwrap/cuda/python/overloads.h")
        header = f"cwrap/cuda/{'python/call' if is_python else out.ctx.target}.h"
        out.includes[header] = Include(f'"{header}"', condition=f"defined({WITH_CUDA})" if is_optional(module) else "")
