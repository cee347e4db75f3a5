"""The annotations in the stub of a cpython module.

A function that allocates arrays returns tensors if its first array is a tensor. So it gets two overloads: one from
`_TensorT` to `_TensorT`, and then a general one that returns NumPy's arrays.
"""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.analysis.interface import Parameter, Result, tuple_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.targets.cpython.dtype_stubs import merged_by_chosen_dtype
from cwrap.targets.cpython.loop_stubs import loop_variants
from cwrap.targets.cpython.loops import has_loop, has_ufunc
from cwrap.targets.stubs import Stubs, Variant, optional


def _is_bytes(result: Result) -> bool:
    return result.device == "cpu" and result.array is not None and result.array.element.kind == "bytes"


def _is_new_array(result: Result) -> bool:
    return bool(result.array and result.binding and not result.given and not _is_bytes(result))


def _accepted(parameter: Parameter) -> str:
    """The annotation of a parameter. Where `out` is a tuple, any of its items may be None."""
    if parameter.binding:
        return optional(parameter.binding.type.annotation, parameter.binding.nullable)
    outputs = [optional(output.type.annotation, len(parameter.outputs) > 1) for output in parameter.outputs]
    return f"{tuple_of(outputs)} | None"


def _returned(result: Result, as_tensor: bool) -> str:
    """The annotation of a result. A buffer of bytes that is handed back has whatever type the caller gave."""
    if as_tensor and _is_new_array(result):
        return "_TensorT"
    return "typing.Any" if result.given and _is_bytes(result) else result.type.result_annotation


def _variant(wrapper: WrapperBuilder, tensor: Parameter | None) -> Variant:
    """The overload in which the parameter `tensor` is a tensor, or with None, the general one."""
    signature = wrapper.signature
    annotations = ["_TensorT" if parameter is tensor else _accepted(parameter) for parameter in signature.parameters]
    results = [optional(_returned(result, tensor is not None), result.may_be_none) for result in signature.results]
    return Variant(wrapper, annotations, tuple_of(results))


def _first_array(wrapper: WrapperBuilder) -> Parameter | None:
    parameters = wrapper.signature.parameters
    return next((parameter for parameter in parameters if parameter.binding and parameter.binding.array), None)


class CPythonStubs(Stubs):
    helpers = "cpython/arrays.pyi.j2"

    def further_blocks(self) -> list[str]:
        """Declares `ufuncs`, the namespace that a module with `vectorize` has."""
        if not any(map(has_loop, self.plan.functions)):
            return []
        self.annotations.update(("numpy.ufunc", "typing.type_check_only"))
        names = [f"    {function.name}: numpy.ufunc" for function in self.plan.functions if has_ufunc(function)]
        return ["\n".join(["@typing.type_check_only", "class _Ufuncs:", *(names or ["    ..."])]), "ufuncs: _Ufuncs"]

    def variants(self, wrappers: list[WrapperBuilder]) -> Iterator[Variant]:
        return merged_by_chosen_dtype(list(self._each_variant(wrappers)))

    def _each_variant(self, wrappers: list[WrapperBuilder]) -> Iterator[Variant]:
        yield from loop_variants([wrapper for wrapper in wrappers if wrapper.signature.loop], _accepted)
        unlooped = [wrapper for wrapper in wrappers if not wrapper.signature.loop]
        for wrapper in unlooped:
            if any(map(_is_new_array, wrapper.signature.results)):
                first = _first_array(wrapper)
                if first and first.default is None:
                    yield _variant(wrapper, first)
        for wrapper in unlooped:
            yield _variant(wrapper, None)
