"""The annotations of a cpython module."""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.analysis.interface import Parameter, Result, tuple_of
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.targets.cpython.loop_stubs import loop_variants
from cwrap.targets.cpython.loops import has_loop, has_ufunc
from cwrap.targets.stubs import Stubs, Variant, optional


def _is_bytes(result: Result) -> bool:
    return result.device == "cpu" and result.array is not None and result.array.element.kind == "bytes"


def _is_new_array(result: Result) -> bool:
    return bool(result.array and result.binding and not result.given and not _is_bytes(result))


def _accepted(parameter: Parameter) -> str:
    if parameter.binding:
        return optional(parameter.binding.type.annotation, parameter.binding.nullable)
    outputs = [optional(each.type.annotation, len(parameter.outputs) > 1) for each in parameter.outputs]
    return f"{tuple_of(outputs)} | None"


def _returned(result: Result, as_tensor: bool) -> str:
    if as_tensor and _is_new_array(result):
        return "_TensorT"
    return "typing.Any" if result.given and _is_bytes(result) else result.type.result_annotation


def _variant(wrapper: WrapperBuilder, tensor: Parameter | None) -> Variant:
    signature = wrapper.signature
    annotations = ["_TensorT" if each is tensor else _accepted(each) for each in signature.parameters]
    results = [optional(_returned(each, tensor is not None), each.optional) for each in signature.results]
    return Variant(wrapper, annotations, tuple_of(results))


class CPythonStubs(Stubs):
    helpers = "cpython/arrays.pyi.j2"

    def further_blocks(self) -> list[str]:
        if not any(map(has_loop, self.plan.functions)):
            return []
        self.annotations.update(("numpy.ufunc", "typing.type_check_only"))
        names = [f"    {each.name}: numpy.ufunc" for each in self.plan.functions if has_ufunc(each)]
        return ["\n".join(["@typing.type_check_only", "class _Ufuncs:", *(names or ["    ..."])]), "ufuncs: _Ufuncs"]

    def variants(self, wrappers: list[WrapperBuilder]) -> Iterator[Variant]:
        yield from loop_variants([each for each in wrappers if each.signature.loop], _accepted)
        wrappers = [each for each in wrappers if not each.signature.loop]
        for wrapper in wrappers:  # a tensor in gives tensors out
            signature = wrapper.signature
            if any(map(_is_new_array, signature.results)):
                first = next((each for each in signature.parameters if each.binding and each.binding.array), None)
                if first and first.default is None:
                    yield _variant(wrapper, first)
        for wrapper in wrappers:
            yield _variant(wrapper, None)
