"""ReturnedMemory: a result or an output that points into C's memory, which is an array, a text or a struct.

Python gets a copy, with two exceptions. An array with `free` is adopted, and freed when NumPy is done with it. And with
`borrowed`, arrays are views; see views.py.
"""

from __future__ import annotations

from dataclasses import replace

from cwrap.analysis.binding import Role
from cwrap.analysis.composites import init_of
from cwrap.analysis.interface import Result
from cwrap.analysis.signature import Signature
from cwrap.lowering.objects.pointers import add_guard, guard_of, refuse_null
from cwrap.lowering.objects.views import declare_views, gives_views, has_parts, held_by_views, note_kept_memory
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.location import place_of
from cwrap.model.printing import to_cpp
from cwrap.model.text import unshadowed
from cwrap.tree.stages import Stage
from cwrap.types.arrays import ArrayType
from cwrap.types.c_arrays import BORROWED, FREE_OUTPUT, STRIDES, array_policy, described, expressions_of, headers_for
from cwrap.types.compounds import pack_unless_null
from cwrap.types.freeing import call_variables_in, free_call, parents_in
from cwrap.types.structs import SuppliedStructType
from cwrap.types.text import TextType


def is_from_c(result: Result) -> bool:
    """Whether it is C's own result, or an output that may point to memory which C supplies."""
    if result.binding is None:
        return True
    may_point = result.supplied_array or result.struct or isinstance(result.type, SuppliedStructType | TextType)
    return result.binding.role is Role.OUTPUT and bool(may_point)


def _array_of(result: Result) -> ArrayType | None:
    return result.array or result.supplied_array


def _array_variable(result: Result) -> str:
    return f"array_{result.binding.stem if result.binding else 'result'}"


def _declared_ctype(result: Result, signature: Signature) -> CType:
    if result.binding:
        return result.binding.argument.ctype
    assert signature.c_result
    return signature.c_result.ctype


def _free_of(result: Result, signature: Signature) -> str:
    if result.binding:
        return result.binding.argument.get(FREE_OUTPUT) or ""
    return signature.c_result.free if signature.c_result else ""


def _is_struct_address(result: Result, signature: Signature) -> bool:
    """Whether C's own result is a pointer to a struct, whose type is that of the struct itself."""
    return result.binding is None and signature.c_result is not None and signature.c_result.by_address


def _writable_pointer(result: Result, signature: Signature) -> str:
    """The type that the result's `free` takes."""
    if array := _array_of(result):
        return f"{array.pointee}*"
    ctype = replace(_declared_ctype(result, signature), const=False)
    return (replace(ctype, pointers=1, reference=False) if result.binding or result.struct else ctype).cpp


def _pack_array(result: Result, array: ArrayType, signature: Signature) -> str:
    variable, free = _array_variable(result), _free_of(result, signature)
    if gives_views(result, signature):
        return f"{variable}.to_python({array_policy(has_views=True, is_read_only=False)})"
    # A `bytes` cannot adopt memory, and a `free` that names the call's variables cannot wait. The guard frees those.
    if not free or array.is_bytes or call_variables_in(free):
        return f"{variable}.to_python()"
    release = f"[](void* pointer) {{ (void){free_call(free, _writable_pointer(result, signature), 'pointer')}; }}"
    return held_by_views(f"{variable}.adopt({guard_of(result)}, {release})", signature)


def pack_from_c(result: Result, signature: Signature) -> str:
    if array := _array_of(result):
        packed = _pack_array(result, array, signature)
    else:
        has_views = gives_views(result, signature)
        policy = array_policy(has_views, is_read_only=has_views and _declared_ctype(result, signature).const)
        value = "*result" if _is_struct_address(result, signature) else result.variable
        packed = result.type.pack_with_arrays(value, policy)
    is_pointer = result.binding is None or not (result.struct or isinstance(result.type, TextType))
    return pack_unless_null(result.variable, packed) if result.optional and is_pointer else packed


def _describe_array(wrapper: WrapperBuilder, result: Result, array: ArrayType) -> None:
    """This comes after the call, since the lengths may be outputs."""
    for header in headers_for(array):
        wrapper.ctx.require_header(header)
    signature, name = wrapper.signature, result.name if result.binding else "the result"
    variables = signature.shapes.variables
    sizes = [to_cpp(size, variables, name) for size in array.shape.dimensions]
    is_not_empty = "".join(f" && cwrap::Checked({size}).value" for size in sizes)  # malloc(0) may give null
    refuse_null(wrapper, result, and_also=is_not_empty)
    code = f"auto {_array_variable(result)} = {described(array, name, result.variable, variables, result.optional)};"
    needs = [name for expression in expressions_of(array) for name in wrapper.variables_of(expression)]
    wrapper.add(Stage.FINISH, code, signature.place_of(result), needs=needs, blames_declaration=True)


def _guard(wrapper: WrapperBuilder, result: Result, free: str) -> None:
    signature = wrapper.signature
    for name in parents_in(free):
        hint = "write `$pointer`, or name one of the call's variables, such as arg_self"
        raise Error(f"this `free` has no ${name}", place_of(free, signature.place_of(result)), hint)
    is_value = result.struct is not None and not _is_struct_address(result, signature)
    call = free_call(free, _writable_pointer(result, signature), "&" * is_value + result.variable)
    needs = call_variables_in(free)
    # `init` may allocate, and a check can still refuse the call after that. A struct with `fields` is not yet filled.
    is_early = result.binding is not None and bool(init_of(result.binding)) and not needs
    stage, needs = (Stage.ALLOCATE, [result.variable]) if is_early else (None, needs)
    add_guard(wrapper, result, f"(void){call};", stage, is_pointer=not is_value, needs=needs)


def _initialise(wrapper: WrapperBuilder, result: Result) -> None:
    """An output starts as zeros, and then gets the `init` of its struct."""
    if result.binding and (init := init_of(result.binding)):
        code, variables = f"(void){unshadowed(init)}(&{result.variable});", (result.variable,)
        wrapper.add(Stage.ALLOCATE, code, result.binding.argument.at, needs=variables, user_code=init)


def _lower(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    for result in signature.results:
        if signature.runs_on_gpu and not result.given and has_parts(result):
            message = "a function on a GPU cannot return a struct with arrays"
            raise Error(message, signature.place_of(result), "let the kernel fill arrays with `output: true`")
        if not is_from_c(result) or result.owner:  # objects of classes have passes of their own
            continue
        _initialise(wrapper, result)
        if free := _free_of(result, signature):
            _guard(wrapper, result, free)
        c_result = None if result.binding else signature.c_result
        if array := _array_of(result):
            _describe_array(wrapper, result, array)
        elif (
            isinstance(result.type, SuppliedStructType)
            or _is_struct_address(result, signature)
            or (c_result and c_result.nullable is False and not c_result.struct)
        ):
            refuse_null(wrapper, result)
    note_kept_memory(wrapper)
    declare_views(wrapper)


RETURNED_MEMORY = Pass("ReturnedMemory", keys=(FREE_OUTPUT, BORROWED, STRIDES), lower=_lower)
