"""Results: writes the expression that makes a Python object of each result. The target returns those."""

from __future__ import annotations

import re

from cwrap.analysis.binding import Binding
from cwrap.analysis.interface import Result
from cwrap.analysis.signature import Signature
from cwrap.lowering.loops.operands import pack_gathered
from cwrap.lowering.objects.bound_classes import pack_bound_object
from cwrap.lowering.objects.new_handles import pack_new_handle
from cwrap.lowering.objects.returned_memory import is_from_c, pack_from_c
from cwrap.lowering.objects.views import held_by_views
from cwrap.lowering.passes import Pass
from cwrap.lowering.variables import python_object
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.tree.stages import Stage
from cwrap.types.arrays import ArrayType
from cwrap.types.bound_classes import BoundClassType
from cwrap.types.custom import ObjectType
from cwrap.types.handles import HandleType

_PYTHON_OBJECT = re.compile(r"Py\w*Object\*")


def _pack_given(binding: Binding) -> str:
    """The caller's own object. If the caller left it out, the default has none, so one is made."""
    given = f"Py_NewRef({python_object(binding)})"
    if binding.default is None or binding.default.is_none:
        return given
    return f"call.given({binding.slot}) ? {given} : {binding.type.pack(binding.variable)}"


def _pack_argument(result: Result, binding: Binding) -> str:
    """An output, or an argument that C has changed."""
    if isinstance(result.type, ArrayType):
        return f"cwrap::trim({binding.view}, length_{binding.stem})" if result.trim else f"{binding.view}.to_python()"
    if isinstance(result.type, ObjectType) and binding.from_out:
        return f"object_{binding.stem}.release()"
    packed = result.type.pack(binding.variable)
    if binding.is_given and binding.nullable:
        return f"call.is_none({binding.slot}) ? Py_NewRef(Py_None) : {packed}"
    return packed


def _pack(result: Result, wrapper: WrapperBuilder) -> str:
    signature = wrapper.signature
    if result.gathered:
        return pack_gathered(result)
    if result.binding and result.given:
        return _pack_given(result.binding)
    # These two settle who owns the object, and give None for a null pointer by themselves.
    if isinstance(result.type, HandleType):
        return held_by_views(pack_new_handle(result, result.type, wrapper), signature)
    if isinstance(result.type, BoundClassType):
        return held_by_views(pack_bound_object(result), signature)
    if result.binding and not is_from_c(result):
        return _pack_argument(result, result.binding)
    return pack_from_c(result, signature)


def _may_be_new_reference(result: Result, signature: Signature) -> bool:
    """Whether C has given a Python object that only its type's `pack` knows how to dispose of."""
    if not isinstance(result.type, ObjectType) or result.given or not _PYTHON_OBJECT.fullmatch(result.type.ctype.name):
        return False
    if result.binding:
        return not result.binding.from_out
    return not (signature.c_result and signature.c_result.free)


def _pack_on_every_way_out(result: Result, packed: str, wrapper: WrapperBuilder) -> str:
    """If the call fails after C has returned, a guard packs the object anyway and drops it, so that it cannot leak."""
    wrapper.ctx.require_header("cwrap/python/values/unreturned.h")
    guard = wrapper.fresh(f"returned_{result.binding.stem}" if result.binding else "returned")
    code = f"cwrap::ReturnedObject {guard}({result.variable}, [&]() -> PyObject* {{ return {packed}; }});"
    stage = Stage.COMMIT if result.binding else Stage.RESUME  # the kernel may fill an output and then throw
    wrapper.add(stage, code, wrapper.signature.place_of(result), needs=(result.variable,))
    return f"{guard}.pack()"


def _lower(wrapper: WrapperBuilder) -> None:
    signature = wrapper.signature
    for result in signature.results:
        try:
            packed = _pack(result, wrapper)
            if _may_be_new_reference(result, signature):
                packed = _pack_on_every_way_out(result, packed, wrapper)
            if result.binding and result.when and (result.trim or not result.array):  # an absent view holds None
                packed = f"{result.binding.when_variable} ? {packed} : Py_NewRef(Py_None)"
            wrapper.returns.append(packed)
        except Error as error:
            wrapper.ctx.report.add(error, signature.place_of(result))


RESULTS = Pass("Results", lower=_lower, is_essential=True)
