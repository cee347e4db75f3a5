"""Tells the runtime what the views among a call's results may point into; see python/handles/views.h."""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.signature import Signature
from cwrap.lowering.arrays.list_items import for_items
from cwrap.lowering.variables import slots_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.tree.stages import Stage
from cwrap.types.c_arrays import BORROWED
from cwrap.types.structs import SuppliedStructType
from cwrap.types.text import TextType

VIEWS_HEADER = "cwrap/python/handles/views.h"


def has_parts(result: Result) -> bool:
    """Whether it is a struct that may point to arrays."""
    own = result.type.struct if isinstance(result.type, SuppliedStructType) else result.type
    return own.parts is not None


def gives_views(result: Result, signature: Signature) -> bool:
    """Whether the result is borrowed, and is an array or a struct with arrays. Bytes are always copied."""
    if result.binding:
        is_borrowed = result.binding.argument.get(BORROWED)
    else:
        is_borrowed = signature.c_result and signature.c_result.borrowed
    if array := result.array or result.supplied_array:
        return bool(is_borrowed) and not array.is_bytes
    return bool(is_borrowed) and has_parts(result)


def _has_views(signature: Signature) -> bool:
    return any(gives_views(result, signature) for result in signature.results)


def held_by_views(packed: str, signature: Signature) -> str:
    """Extends the expression for a result that owns memory, since another result may be a view of that memory."""
    return f"views.also_hold({packed})" if _has_views(signature) else packed


def _temporary(variable: str) -> str:
    return f"views.add_temporary(&{variable}, sizeof {variable});"


def _memory_of(binding: Binding) -> Iterator[str]:
    """The statements that list the memory which C gets for an argument."""
    item, ctype = binding.item, binding.argument.ctype
    statement = ""
    if item.array and not item.is_on_gpu:
        statement = f"views.add_array({binding.view});"
    elif isinstance(item.type, TextType) and item.type.can_be_null and binding.role is not Role.OUTPUT:
        statement = f"views.add_text({binding.variable});"
    if statement:
        yield for_items([binding], statement) if binding.listed else statement
    if binding.listed:
        yield f"views.add_temporary({binding.view}.data, {binding.view}.size * sizeof *{binding.view}.data);"
    elif ((binding.passing.by_address or ctype.reference) and not binding.owner and not binding.supplied_array) or (
        binding.passing.instead and not binding.view and binding.type.number
    ):
        yield _temporary(binding.variable)


def declare_views(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    if not _has_views(signature):
        return
    wrapper.ctx.require_header(VIEWS_HEADER)
    bindings = signature.bindings.values()
    objects = [binding for binding in bindings if binding.is_given and binding.owner]
    lines, needs = [f"cwrap::Views views(call, {slots_of(objects)});"], []
    for binding in bindings:
        if statements := list(_memory_of(binding)):
            lines += statements
            needs.append(binding.view or binding.variable)
    if signature.c_result and signature.c_result.struct and not signature.c_result.by_address:
        lines.append(_temporary("result"))
    wrapper.add(Stage.FINISH, "\n".join(lines), needs=needs)
