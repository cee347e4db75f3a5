"""Gives a module C++ in place of headers that only C accepts, and a C file for what they define."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import NamedTuple

from cwrap.dialect import preprocessed
from cwrap.dialect.translation import MacroCall, Translation
from cwrap.model.ctype import CType
from cwrap.model.scalars import SCALARS
from cwrap.pipeline.output import Include
from cwrap.pipeline.plan import Plan
from cwrap.targets.layout import include_statements
from cwrap.targets.listing import BANNER
from cwrap.toolchain import probing
from cwrap.toolchain.compiler import Compiler
from cwrap.workflow.generation import Generation

_ASSUMED = ["#include <stddef.h>", "#include <stdint.h>"]  # the wrappers give every header these
_COMPLEX = {"complex64": "float _Complex", "complex128": "double _Complex"}


class Adapted(NamedTuple):
    source: str  # the C file among the generated ones
    is_needed: bool  # else C++ accepts the headers, and only the calls of their macros have moved to C


def _c_headers(plan: Plan, compiler: Compiler) -> dict[str, Include]:
    """Those of `headers` that compile as C, each after the earlier ones."""
    listed = {name: each for name, each in plan.out.includes.items() if each.at and name.endswith(".h")}
    listed = {name: each for name, each in listed.items() if not each.condition and not name.startswith("cwrap/")}
    if all(preprocessed.is_standard(name) and not each.is_local for name, each in listed.items()):
        return {}
    if probing.is_c(compiler, _lines(listed)):
        return listed
    found: dict[str, Include] = {}
    for name, include in listed.items():
        if len(listed) > 1 and probing.is_c(compiler, _lines({**found, name: include})):
            found[name] = include
    return found


def _lines(headers: dict[str, Include]) -> list[str]:
    return [*_ASSUMED, *(f"#include {each.spelling}" for each in headers.values())]


def _in_c(ctype: CType) -> str | None:
    base, scalar = ctype.base, SCALARS.get(ctype.base)
    if scalar:
        base = _COMPLEX.get(scalar.dtype) or ("_Bool" if scalar.kind == "bool" else scalar.tag)
    if "::" in base or ctype.reference:
        return None
    return CType(base, ctype.const, ctype.pointers).name


def _macro_calls(plan: Plan, translation: Translation) -> Iterator[MacroCall]:
    """Where C has a type for each argument of each call. `_Generic` needs that, and it is what C++ lacks."""
    calls: dict[str, list[MacroCall | None]] = {}
    for wrapper in plan.wrappers:
        invocation = wrapper.invocation
        if invocation is None or not invocation.is_plain:
            continue
        callee = invocation.callee
        name = callee[:-1] if callee[:-1] in translation.keywords and callee.endswith("_") else callee
        if not translation.is_function_macro(name):
            continue
        bindings = [each.binding for each in invocation.arguments]
        types = [
            _in_c(each.argument.ctype) if each and not each.kind.calls_python and not each.kind.listed else None
            for each in bindings
        ]
        result = _in_c(invocation.result.ctype) if invocation.result else "void"
        is_known = result and all(types) and not wrapper.signature.condition
        calls.setdefault(name, []).append(MacroCall(name, result or "", tuple(map(str, types))) if is_known else None)
    for each in calls.values():
        if all(each):
            yield from {call.parameters: call for call in each if call}.values()


def adapt_headers(generation: Generation, compiler: Compiler) -> Adapted | None:
    """None, with nothing changed, if that could mend nothing."""
    headers = _c_headers(generation.plan, compiler)
    if not headers:
        return None
    as_cpp = [each.code for include in headers.values() for each in include_statements(include)]
    is_needed = not probing.is_cpp(compiler, ["#include <stdbool.h>", *_ASSUMED, *as_cpp])
    translation = Translation(preprocessed.read(probing.preprocess_c(compiler, _lines(headers))))
    if not is_needed and not any(_macro_calls(generation.plan, translation)):
        return None
    if translation.keywords:
        generation.respell(translation.keywords)
    wrappers = "\n".join(str(each) for name, each in generation.listings.items() if name.endswith(".cpp"))
    calls = list(_macro_calls(generation.plan, translation))
    cpp, c = translation.files(_lines(headers), wrappers, calls, functools.partial(probing.values_in_c, compiler))
    banner = f"// {BANNER} from {', '.join(headers)}, for this platform. Do not edit.\n"
    header, source = f"{generation.name}.headers.h", f"{generation.name}.headers.c"
    generation.replace_headers(headers, header, {header: banner + cpp, source: banner + c})
    return Adapted(source, is_needed)
