"""CudaDevices: runs a call on its arrays' GPU and on the caller's stream, and checks CUDA's status afterwards."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cwrap.analysis.devices import CALLERS_STREAM, STREAM_TYPES, WITH_CUDA, device_of, is_cuda_optional, other_streams
from cwrap.analysis.keys import ARGUMENT_DEVICE, CUDA, DEVICE, GRAPH, LAUNCH, SETS_STREAM, VALUE
from cwrap.lowering.compilation import Compilation
from cwrap.lowering.module_builder import Include, ModuleBuilder
from cwrap.lowering.passes import Pass, with_each_option
from cwrap.lowering.user_code import variables_in
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.build_settings import ARCHITECTURE, CudaSettings
from cwrap.model.devices import Device
from cwrap.model.errors import Error
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Argument, Declaration, Module, Option
from cwrap.model.text import GPU_LOCALS
from cwrap.tree.body import Region
from cwrap.tree.nodes import BlockKind
from cwrap.tree.stages import Stage


def _is_callers_stream(argument: Argument, ctx: Compilation) -> bool:
    """A `cudaStream_t` is, unless it has a `value`, or the module or a plugin has given the type another meaning."""
    if argument.ctype.name not in STREAM_TYPES or argument.repeats or argument.get(VALUE) is not None:
        return False
    return ctx.types.find(argument.ctype, argument.at) is None


def _with_streams(option: Option, ctx: Compilation) -> Option:
    if device_of(option) is Device.CPU or not any(_is_callers_stream(argument, ctx) for argument in option.arguments):
        return option
    arguments = [
        argument.replace(value=CALLERS_STREAM) if _is_callers_stream(argument, ctx) else argument
        for argument in option.arguments
    ]
    return option.replace(arguments=arguments)


def _refuse_if_idle(key: Key, ctx: Compilation) -> None:
    """The key is idle if no overload for a GPU has it. An overload for the CPU may inherit it beside one that does."""
    options = [option for option in ctx.module.options if option.get(key)]
    in_use = {option.where(key) for option in options if device_of(option) is Device.CUDA}
    for at in dict.fromkeys(option.where(key) for option in options):
        if at not in in_use:
            ctx.report.error(f"`{key.name}` is for a function on a GPU", at, "add `device: cuda`, or remove it")


def _rewrite(declarations: Sequence[Declaration], ctx: Compilation) -> Iterator[Declaration]:
    for key in (SETS_STREAM, GRAPH):
        _refuse_if_idle(key, ctx)
    return with_each_option(declarations, lambda option: _with_streams(option, ctx))


def _order_with(stream: str, wrapper: WrapperBuilder) -> None:
    """Makes another stream wait for the caller's before the call, and the caller's wait for it afterwards."""
    name = wrapper.fresh("other_stream")
    code = f"cwrap::cuda::OtherStream {name}(call, call.stream(), {stream});"
    opening = wrapper.statement(Stage.ENTER, code, needs=variables_in(stream))
    closing = wrapper.statement(Stage.ADOPT, f"{name}.join();")
    wrapper.body.enclose(Region(BlockKind.BRACKET, Stage.CALL, Stage.ADOPT, (opening,), (closing,)))


def _lower(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    if signature.c_result and signature.c_result.is_cuda_status:
        wrapper.add(Stage.CHECK_RESULT, "cwrap::cuda::check(call, result);", needs=("result",))
    if not signature.runs_on_gpu:
        return
    wrapper.add(Stage.ACQUIRE, "call.enter_device();")
    for name, cpp in GPU_LOCALS.items():
        code = f"[[maybe_unused]] const {cpp} {name} = call.{name}();"
        wrapper.add(Stage.ACQUIRE, code, declares=(name,), is_optional=True)
    if not signature.launch:  # the host function may have launched a kernel, and not have looked at the status
        wrapper.add(Stage.CHECK_RESULT, "call.check_pending();")
    for stream in other_streams(signature):
        _order_with(stream, wrapper)


def _architectures(module: Module) -> tuple[str, ...]:
    archs: tuple[str, ...] = module.get(CUDA, {}).get("archs", ())
    for text in archs:
        if not ARCHITECTURE.fullmatch(text):
            hint = "write a compute capability without its dot, as in `archs: [80, 90]`, or `all-major`"
            raise Error(f"'{text}' is not a GPU architecture", place_of(text, module.at), hint)
    return archs


def _finish(out: ModuleBuilder) -> None:
    module, is_optional = out.module, is_cuda_optional(out.module)
    has_gpu_function = any(signature.runs_on_gpu for signature in out.signatures)
    has_status = any(signature.c_result and signature.c_result.is_cuda_status for signature in out.signatures)
    is_used, args = has_gpu_function or has_status, module.get(CUDA, {}).get("args", ())
    out.build.cuda = CudaSettings(is_used or bool(module.get(CUDA)), is_optional, _architectures(module), args)
    if not is_used:
        return
    if out.ctx.has_python and has_gpu_function:
        out.include("cwrap/cuda/python/overloads.h")
    header = f"cwrap/cuda/{'python/call' if out.ctx.has_python else out.ctx.target}.h"
    out.includes[header] = Include(f'"{header}"', condition=f"defined({WITH_CUDA})" if is_optional else "")


CUDA_DEVICES = Pass(
    "CudaDevices",
    keys=(CUDA, DEVICE, ARGUMENT_DEVICE, SETS_STREAM, LAUNCH),
    rewrite=_rewrite,
    lower=_lower,
    finish=_finish,
    is_essential=True,
)
