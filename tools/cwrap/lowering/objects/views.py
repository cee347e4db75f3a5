"""Tells the runtime what the views among a call's results may point into; see python/handles/views.h."""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.interface import Result
from cwrap.analysis.keys import KEEP_ALIVE
from cwrap.analysis.signature import Signature
from cwrap.lowering.arrays.list_items import for_items
from cwrap.lowering.variables import descriptor_of, slots_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.tree.stages import Stage
from cwrap.types.c_arrays import BORROWED
from cwrap.types.handles import FREE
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


def _for_arrays_and_text(binding: Binding, for_array: str, for_text: str) -> Iterator[str]:
    """Whichever of the two statements suits an argument, or each item of a list."""
    item, statement = binding.item, ""
    if item.array and not item.is_on_gpu:
        statement = for_array
    elif isinstance(item.type, TextType) and item.type.can_be_null and binding.role is not Role.OUTPUT:
        statement = for_text
    if statement:
        yield for_items([binding], statement) if binding.listed else statement


def note_kept_memory(wrapper: WrapperBuilder) -> None:
    """A later call may return a view of what `keep_alive` holds; see python/handles/kept_memory.h."""
    for binding in wrapper.signature.bindings.values() if wrapper.ctx.has_python else ():
        if binding.is_given and binding.argument.get(KEEP_ALIVE) and not binding.looped:
            start, view, variable = f"(call, {binding.slot_in_cpp}", binding.view, binding.variable
            array, text = f"cwrap::note_kept_array{start}, {view});", f"cwrap::note_kept_text{start}, {variable});"
            for code in _for_arrays_and_text(binding, array, text):
                wrapper.ctx.require_header("cwrap/python/handles/kept_memory.h")
                wrapper.add(
                    Stage.BEFORE_LOOP, code, binding.argument.at, needs=(view or variable,), runs_no_python=True
                )


def _descriptor_memory(binding: Binding) -> Iterator[str]:
    """A descriptor ends with the call, and so does the view, whose shape and strides it may point to."""
    assert binding.descriptor
    name = descriptor_of(binding)
    if binding.listed:
        yield f"views.add_descriptors({name}.items(), {binding.view}.size);"
    else:
        yield f"views.add_descriptors(&{name}, 1);"
    if binding.item.is_on_gpu:  # add_array() has listed the view of any other
        yield for_items([binding], _temporary(binding.view)) if binding.listed else _temporary(binding.view)
    if binding.descriptor.entry.get(FREE):
        yield "views.add_unknown_temporary();"


def _memory_of(binding: Binding) -> Iterator[str]:
    """The statements that list the memory which C gets for an argument."""
    ctype = binding.argument.ctype
    yield from _for_arrays_and_text(
        binding, f"views.add_array({binding.view});", f"views.add_text({binding.variable});"
    )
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
        if binding.descriptor and binding.passing.instead is None and wrapper.invocation:
            lines += _descriptor_memory(binding)
            needs += [binding.view, descriptor_of(binding)]
    if signature.c_result and signature.c_result.struct and not signature.c_result.by_address:
        lines.append(_temporary("result"))
    wrapper.add(Stage.FINISH, "\n".join(lines), needs=needs)
