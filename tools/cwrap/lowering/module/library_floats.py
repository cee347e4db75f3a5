"""LibraryFloats: has the compiler check the size of each library's own float type, wherever that type can be named."""

from __future__ import annotations

from cwrap.lowering.calls.library_floats import library_floats_of, size_assertion
from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error
from cwrap.tree.stages import Stage
from cwrap.types.library_floats import DeviceFloatType, HostFloatType


def _lower(wrapper: WrapperBuilder) -> None:
    """A type that only functions for a GPU use may be missing from a build without CUDA, so they check it themselves.

    For one that only nvcc sees, their launchers do.
    """
    signature = wrapper.signature
    for entry, found in library_floats_of(signature, wrapper.ctx.types):
        if signature.runs_on_gpu and isinstance(found, HostFloatType):
            code = 'static_assert({}, "{}");'.format(*size_assertion(entry, found))
            wrapper.add(Stage.PREPARE, code, entry.at, blames_declaration=True, first=True)
        elif not signature.runs_on_gpu and isinstance(found, DeviceFloatType):
            message = f"only nvcc sees the type {entry.ctype}, and {signature.name} runs on the CPU"
            raise Error(message, signature.option.at, "declare the type in a header without device code")


def _finish(out: ModuleBuilder) -> None:
    types = out.ctx.types
    used: dict[bool, set[str]] = {False: set(), True: set()}  # by whether that is on a GPU
    for signature in out.signatures:
        used[signature.runs_on_gpu].update(found.library for _, found in library_floats_of(signature, types))
    for entry, found in types.declared(HostFloatType):
        if found.library not in used[True] - used[False]:
            out.assert_that(*size_assertion(entry, found), entry.at)


LIBRARY_FLOATS = Pass("LibraryFloats", lower=_lower, finish=_finish, is_essential=True)
