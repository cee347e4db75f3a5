"""Refuses, at its line, what would touch a GPU's memory from the host, or the host's from a kernel."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cwrap.analysis.arithmetic import with_variables
from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.keys import RETURN
from cwrap.analysis.signature import Signature
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.nodes import Option
from cwrap.model.text import bare_code, names_in
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper

_UNEVALUATED = re.compile(r"\b(?:sizeof|alignof|decltype)\s*(?:\([^()]*\)|\*\s*\w+)")
_ON_THE_CPU = "read it in the kernel, or keep the array off the GPU with `device: cpu`"


def _reads(array: Binding) -> re.Pattern[str]:
    """`&arg_x[1]` only computes an address, and `float* arg_x` declares one. A list itself is on the host."""
    item = r"\s*\[[^][]*\]" if array.kind.listed else ""
    view = rf"{array.view}\s*\.\s*item\s*\([^()]*\)" if array.kind.listed else array.view
    pointer = rf"(?:{array.variable}\b{item}|{view}\s*\.\s*data\b)"
    indexed = rf"(?:^|&&|[^&\s])\s*\b{pointer}\s*(?:\[|->)"
    starred = rf"(?:^|[^\w\s]|\b(?:return|else))\s*\*\s*{pointer}"
    starred_sum = rf"(?:^|[^\w\s)\]]|\b(?:return|else))\s*\*\s*\(\s*{pointer}"
    return re.compile(rf"\b{view}\s*\.\s*get\b|{indexed}|{starred}|{starred_sum}")


def _uses_number(code: str, number: Binding, is_call: bool) -> bool:
    """It looks like any other number, so each use counts, but for giving C its address as an argument or a field."""
    address = rf"\s*(?:\([\w\s:]*\*\s*\)\s*)?{number.variable}\s*"
    if is_call:
        return number.variable in names_in(code) and not re.fullmatch(address, code)
    return number.variable in names_in(re.sub(rf"(?:\.|->)\s*\w+\s*={address};", ";", code))


def _host_code(wrapper: Wrapper) -> Iterator[tuple[str, Location, bool]]:
    """With its place, and whether it is what C is called with."""
    signature, invocation = wrapper.signature, wrapper.invocation
    for statement in wrapper.body.statements:
        if statement.written and statement.stage not in (Stage.CALL, Stage.PLAN_LAUNCH):
            yield statement.written, statement.at or signature.option.at, False
    for passed in invocation.arguments if invocation else ():
        yield passed.written, passed.at, True
    for size in signature.launch:
        yield with_variables(" , ".join(size.texts), signature.shapes.variables), size.at, False
    for array in signature.arrays:
        assert array.array
        yield with_variables(" , ".join(array.array.shape.texts), signature.shapes.variables), array.argument.at, False


def _host_reads(wrapper: Wrapper) -> Iterator[Error]:
    signature = wrapper.signature
    on_gpu = [binding for binding in signature.bindings.values() if binding.is_on_gpu]
    patterns = {binding.name: _reads(binding) for binding in on_gpu if binding.item.array}
    numbers = [binding for binding in on_gpu if not binding.item.array]
    for text, at, is_call in _host_code(wrapper):
        code = _UNEVALUATED.sub("0", bare_code(text))
        for name, pattern in patterns.items():
            if pattern.search(code):
                yield Error(f"this reads '{name}' on the host, but it is on a GPU", at, _ON_THE_CPU)
        for number in numbers:
            if _uses_number(code, number, is_call):
                message = f"this uses the traced '{number.name}' on the host, but it is on a GPU"
                hint = (
                    f"read it in the kernel, or remove `traced`; for its address, declare an array `{number.name}[1]`"
                )
                yield Error(message, at, hint)
    for result in signature.results:
        if result.trim and result.binding and result.binding.is_on_gpu:
            hint = "return the length as an array of one, and slice in Python"
            yield Error(
                f"'{result.name}' is on a GPU, so its length is not known when the call returns", result.trim.at, hint
            )
    if signature.c_result and signature.c_result.kind.array:
        hint = "let the kernel fill an array with `output: true`"
        yield Error("a function on a GPU cannot return an array that C made", signature.c_result.at, hint)


def _host_address(binding: Binding) -> str | None:
    """A hint, if C gets an address in the host's memory for it."""
    if binding.array:
        return None if binding.is_on_gpu else "remove `device: cpu`"
    if binding.role is Role.COMPUTED or binding.kind.owner:  # these may well point into a GPU
        return None
    if binding.role is Role.OUTPUT:
        return f"make it an array: `{binding.argument.ctype.base} {binding.argument.name}[1]`"
    if binding.kind.points_to_host or binding.kind.holds_gil:
        return "pass numbers, and arrays on the GPU"
    return "pass it by value" if binding.passing.by_address else None


def _kernel_faults(signature: Signature) -> Iterator[Error]:
    if signature.c_result:
        yield Error("a __global__ function returns nothing", signature.option.where(RETURN), "write `return: void`")
    for binding in signature.bindings.values():
        if binding.passing.instead is None and (hint := _host_address(binding)):
            yield Error(
                f"a kernel cannot reach '{binding.name}', which is in the host's memory", binding.argument.at, hint
            )


class CudaMemory(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        if signature.runs_on_gpu:
            for error in (*_host_reads(wrapper), *(_kernel_faults(signature) if signature.launch else ())):
                wrapper.ctx.report.add(error)
