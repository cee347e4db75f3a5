"""CudaMemory: refuses a declaration that would touch a GPU's memory from the host, or the host's from a kernel.

A hook runs on the host, so `before_call: CWRAP_CHECK(arg_x[0] > 0, "...")` would crash if `x` is on a GPU. The compiler
cannot see that, since both kinds of address are plain pointers. This pass searches the user's C++ for the usual forms
of such a read, so it can miss an unusual one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.keys import RETURN
from cwrap.analysis.signature import Signature
from cwrap.lowering.composites.members import may_be_copied_into_member
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.text import bare_code, names_in, with_variables
from cwrap.tree.stages import Stage

_UNEVALUATED = re.compile(r"\b(?:sizeof|alignof|decltype)\s*(?:\([^()]*\)|\*\s*\w+)")
_ON_THE_CPU = "read it in the kernel, or keep the array off the GPU with `device: cpu`"


def _read_pattern(array: Binding) -> re.Pattern[str]:
    """Matches C++ that reads an element of the array: `arg_x[0]`, `*arg_x`, `*(arg_x + 1)` or `view_x.get(0)`.

    It does not match `&arg_x[1]`, which only computes an address, nor a list's own table, which is on the host.
    """
    item = r"\s*\[[^][]*\]" if array.listed else ""
    view = rf"{array.view}\s*\.\s*item\s*\([^()]*\)" if array.listed else array.view
    pointer = rf"(?:{array.variable}\b{item}|{view}\s*\.\s*data\b)"
    # What comes before the pointer tells a read from `&arg_x[1]`, and a dereference from a multiplication.
    indexed = rf"(?:^|&&|[^&\s])\s*\b{pointer}\s*(?:\[|->)"
    starred = rf"(?:^|[^\w\s]|\b(?:return|else))\s*\*\s*{pointer}"
    starred_sum = rf"(?:^|[^\w\s)\]]|\b(?:return|else))\s*\*\s*\(\s*{pointer}"
    return re.compile(rf"\b{view}\s*\.\s*get\b|{indexed}|{starred}|{starred_sum}")


def _uses_number(code: str, number: Binding, is_call: bool) -> bool:
    """Whether the code treats a traced number as a plain one, although on a GPU its variable holds an address.

    Any use counts, except handing that address to C, as an argument or in a struct's member.
    """
    address = rf"\s*(?:\([\w\s:]*\*\s*\)\s*)?{number.variable}\s*"
    if is_call:
        return number.variable in names_in(code) and not re.fullmatch(address, code)
    return number.variable in names_in(re.sub(rf"(?:\.|->)\s*\w+\s*={address};", ";", code))


def _host_code(wrapper: WrapperBuilder) -> Iterator[tuple[str, Location, bool]]:
    """Each piece of the user's C++ that runs on the host, with its place, and whether it is an argument of the call."""
    signature, invocation = wrapper.signature, wrapper.invocation
    for statement in (*wrapper.body, *wrapper.assembly_in_launcher):
        if statement.user_code and statement.stage is not Stage.CALL:
            yield statement.user_code, statement.at or signature.option.at, False
    for argument in (*invocation.arguments, *invocation.fields) if invocation else ():
        yield argument.user_code, argument.at, True
    for size in signature.launch:
        yield with_variables(" , ".join(size.texts), signature.shapes.variables), size.at, False
    for array in signature.arrays:
        assert array.array
        yield with_variables(" , ".join(array.array.shape.texts), signature.shapes.variables), array.argument.at, False


def _host_reads(wrapper: WrapperBuilder) -> Iterator[Error]:
    """Yields an Error for each place where the host would read a GPU's memory."""
    signature = wrapper.signature
    on_gpu = [binding for binding in signature.bindings.values() if binding.is_on_gpu]
    patterns = {binding.name: _read_pattern(binding) for binding in on_gpu if binding.item.array}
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


def _result_faults(signature: Signature) -> Iterator[Error]:
    """Yields an Error for each result that a function on a GPU cannot give."""
    for result in signature.results:
        if result.trim and result.binding and result.binding.is_on_gpu:
            hint = "return the length as an array of one, and slice in Python"
            yield Error(
                f"'{result.name}' is on a GPU, so its length is not known when the call returns", result.trim.at, hint
            )
    if signature.c_result and signature.c_result.array:
        hint = "let the kernel fill an array with `output: true`"
        yield Error("a function on a GPU cannot return an array that C made", signature.c_result.at, hint)


def _hint_for_host_address(binding: Binding) -> str | None:
    """What to do instead, if a kernel would get an address in the host's memory for this argument. Else None."""
    if binding.descriptor and binding.descriptor.by_address:
        return "remove the `*` in `as`, to pass the descriptor by value"
    if may_be_copied_into_member(binding):  # the compiler checks that the member is an array
        return None
    if binding.array:
        return None if binding.is_on_gpu else "remove `device: cpu`"
    if binding.role is Role.COMPUTED or binding.owner:  # these may well point into a GPU
        return None
    if binding.role is Role.OUTPUT:
        return f"make it an array: `{binding.argument.ctype.base} {binding.argument.name}[1]`"
    if binding.type.points_to_host or binding.type.holds_python_object:
        return "pass numbers, and arrays on the GPU"
    return "pass it by value" if binding.passing.by_address else None


def _kernel_faults(signature: Signature) -> Iterator[Error]:
    """Yields an Error for each thing that a __global__ function cannot take or return."""
    if signature.c_result:
        yield Error("a __global__ function returns nothing", signature.option.where(RETURN), "write `return: void`")
    for binding in signature.bindings.values():
        if binding.passing.instead is None and (hint := _hint_for_host_address(binding)):
            yield Error(
                f"a kernel cannot reach '{binding.name}', which is in the host's memory", binding.argument.at, hint
            )


def _lower(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    if not signature.runs_on_gpu:
        return
    errors = [*_host_reads(wrapper), *_result_faults(signature)]
    if signature.launch:
        errors += _kernel_faults(signature)
    for error in errors:
        wrapper.ctx.report.add(error)


CUDA_MEMORY = Pass("CudaMemory", lower=_lower)
