"""Lets a module use headers that only C accepts.

Such a header may name a parameter `new`, or use `_Generic`. The wrappers then include `<module>.headers.h`, a
translation to C++, in its place. What cannot be translated is compiled as C, in `<module>.headers.c`.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import NamedTuple

from cwrap.dialect import preprocessed
from cwrap.dialect.translation import MacroCall, Translation
from cwrap.lowering.module_builder import Include
from cwrap.model.ctype import CType
from cwrap.model.scalars import COMPLEX_IN_C, SCALARS
from cwrap.pipeline.plan import Plan
from cwrap.targets.layout import include_statements
from cwrap.targets.listing import BANNER
from cwrap.toolchain import probing
from cwrap.toolchain.compiler import Compiler
from cwrap.workflow.generation import Generation

_IMPLIED_INCLUDES = ["#include <stddef.h>", "#include <stdint.h>"]  # wrappers have these before any header


class Adapted(NamedTuple):
    """The outcome of translating the headers."""

    source: str  # the name of the generated C file
    is_needed: bool  # False if C++ accepts the headers, and only the calls of their macros have moved to C


def _c_headers(plan: Plan, compiler: Compiler) -> dict[str, Include]:
    """Picks those of the declaration's `headers` that compile as C, each after the ones picked before it."""
    listed = {
        name: include
        for name, include in plan.out.includes.items()
        if include.at and name.endswith(".h") and not include.condition and not name.startswith("cwrap/")
    }
    if all(preprocessed.is_standard(name) and not include.is_local for name, include in listed.items()):
        return {}
    if probing.is_c(compiler, _include_lines(listed)):
        return listed
    found: dict[str, Include] = {}
    for name, include in listed.items():
        if len(listed) > 1 and probing.is_c(compiler, _include_lines({**found, name: include})):
            found[name] = include
    return found


def _include_lines(headers: dict[str, Include]) -> list[str]:
    return [*_IMPLIED_INCLUDES, *(f"#include {include.spelling}" for include in headers.values())]


def _type_in_c(ctype: CType) -> str | None:
    """Spells a type as C does. Returns None for one that only C++ has."""
    base, scalar = ctype.base, SCALARS.get(ctype.base)
    if scalar:
        base = COMPLEX_IN_C.get(scalar.dtype) or ("_Bool" if scalar.kind == "bool" else scalar.tag)
    if "::" in base or ctype.reference:
        return None
    return CType(base, ctype.const, ctype.pointers).name


def _macro_calls(plan: Plan, translation: Translation) -> Iterator[MacroCall]:
    """Yields the wrappers' calls of function-like macros that can move to the C file.

    A macro may use `_Generic`, which C++ lacks. Its calls move only if C has a type for every argument of all of them.
    """
    calls: dict[str, list[MacroCall | None]] = {}
    invocations = [(wrapper, invocation) for wrapper in plan.wrappers for invocation in wrapper.invocations]
    for wrapper, invocation in invocations:
        if not invocation.is_plain:
            continue
        callee = invocation.callee
        # A name that is a keyword of C++, such as `new`, has been respelled as `new_`.
        name = callee[:-1] if callee[:-1] in translation.keywords and callee.endswith("_") else callee
        if not translation.is_function_macro(name):
            continue
        bindings = [passed.binding for passed in invocation.arguments]
        types = [
            _type_in_c(binding.argument.ctype) if binding and not binding.callback and not binding.listed else None
            for binding in bindings
        ]
        result = _type_in_c(invocation.result.ctype) if invocation.result else "void"
        is_known = result and all(types) and not wrapper.signature.condition
        calls.setdefault(name, []).append(MacroCall(name, result or "", tuple(map(str, types))) if is_known else None)
    for calls_of_macro in calls.values():
        if all(calls_of_macro):
            yield from {call.parameters: call for call in calls_of_macro if call}.values()


def adapt_headers(generation: Generation, compiler: Compiler) -> Adapted | None:
    """Changes the generated files to use translated headers. Returns None, and changes nothing, if that cannot help."""
    headers = _c_headers(generation.plan, compiler)
    if not headers:
        return None
    as_cpp = [statement.code for include in headers.values() for statement in include_statements(include)]
    is_needed = not probing.is_cpp(compiler, ["#include <stdbool.h>", *_IMPLIED_INCLUDES, *as_cpp])
    translation = Translation(preprocessed.read(probing.preprocess_c(compiler, _include_lines(headers))))
    if not is_needed and not any(_macro_calls(generation.plan, translation)):
        return None
    if translation.keywords:
        generation.respell(translation.keywords)
    wrappers = "\n".join(str(listing) for name, listing in generation.listings.items() if name.endswith(".cpp"))
    calls = list(_macro_calls(generation.plan, translation))
    cpp, c = translation.files(
        _include_lines(headers), wrappers, calls, functools.partial(probing.values_in_c, compiler)
    )
    banner = f"// {BANNER} from {', '.join(headers)}, for this platform. Do not edit.\n"
    header, source = f"{generation.name}.headers.h", f"{generation.name}.headers.c"
    generation.replace_headers(headers, header, {header: banner + cpp, source: banner + c})
    return Adapted(source, is_needed)
