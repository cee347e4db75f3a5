"""The parts of a C++ file that all targets share: its includes, and the order of its wrappers.

cwrap's runtime is included first, and the user's headers after it, so that no macro of theirs can break the runtime.
A macro from the command line, such as `N=3`, exists from the start, and so is undefined while the runtime is read.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from cwrap.dialect import c_math
from cwrap.lowering.functions import Function
from cwrap.lowering.module_builder import Include
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.text import IDENTIFIER
from cwrap.pipeline.plan import Plan
from cwrap.targets.conditions import IF_CUDA, condition
from cwrap.tree.nodes import Statement

Item = Statement | WrapperBuilder | Function  # a Function stands for the dispatcher that chooses its overload


def include_statements(include: Include) -> list[Statement]:
    """An `#include`, inside whatever lets C++ read that header. Each step below wraps the lines so far."""
    line = f"#include {include.spelling}"
    lines = [line]
    if include.uses_restrict:
        lines = ["#define restrict __restrict", *lines, "#undef restrict"]
    if include.c_linkage:
        lines = ['extern "C" {', *lines, "}"]
    if include.c_math:
        # The standard headers that declare these names must not meet the macros.
        standard = include.before_c_math
        start = [*(f"#include <{name}>" for name in standard), "// In this C header, math.h has C's prototypes."]
        lines = [*start, *c_math.defines(include.c_math), *lines, *c_math.undefines(include.c_math)]
    if include.condition:
        lines = [f"#if {include.condition}", *lines, "#endif"]
    return [Statement(code, "Headers", include.at, blames_declaration=code is line) for code in lines]


def _could_clash(macro: str) -> bool:
    """Whether the macro could be a name in the runtime, as `N` could.

    One like USE_SIMD cannot, and one like _GNU_SOURCE is meant for Python's or the system's headers.
    """
    return not (macro.startswith(("_", "Py")) or macro == "NDEBUG" or (macro.isupper() and "_" in macro))


def _is_ours(name: str, include: Include) -> bool:
    """Whether the header is cwrap's or the C++ standard library's, rather than the user's."""
    is_standard = name.isidentifier() and name.islower() and not include.is_local
    return is_standard or name.startswith("cwrap/")


def hidden_macros(defines: Iterable[str]) -> list[str]:
    """The macros among `defines`, such as `N=3`, that are hidden from the runtime's headers."""
    names = (IDENTIFIER.match(define) for define in defines)
    return list(dict.fromkeys(name[0] for name in names if name and _could_clash(name[0])))


def runtime_includes(plan: Plan, runtime: str, defines: Iterable[str]) -> list[Statement]:
    """The runtime and the standard library, out of reach of the macros that the command line defines."""
    macros = hidden_macros(defines)
    statements = [Statement(f'#pragma push_macro("{name}")\n#undef {name}') for name in macros]
    statements.append(Statement(f"#include <cwrap/{runtime}>"))
    for name, include in plan.out.includes.items():
        if _is_ours(name, include):
            statements += include_statements(include)
    return statements + [Statement(f'#pragma pop_macro("{name}")') for name in macros]


def users_includes(plan: Plan) -> list[Statement]:
    includes = (include for name, include in plan.out.includes.items() if not _is_ours(name, include))
    return [statement for include in includes for statement in include_statements(include)]


def file_context(plan: Plan, runtime: str) -> dict[str, Any]:
    """The variables of the shared templates. `runtime` is the target's own header."""
    module, out = plan.module, plan.out
    includes = runtime_includes(plan, runtime, out.build.defines)
    includes += users_includes(plan)
    return {
        "source": module.at.source.name,
        "doc": module.get("doc", "").strip(),
        "includes": includes,
        "out": out,
    }


def _cuda_rank(item: WrapperBuilder | Function) -> int:
    """A sort key that lets one `#if` hold all that needs an optional CUDA. Dispatchers that name any of it follow."""
    wrappers = item.wrappers if isinstance(item, Function) else [item]
    if condition(wrappers) == IF_CUDA:
        return 1
    return 2 if any(condition([wrapper]) == IF_CUDA for wrapper in wrappers) else 0


def _by_function(functions: Sequence[Function]) -> list[Item]:
    """Each function's wrappers, followed by its dispatcher if it has several."""
    items: list[WrapperBuilder | Function] = []
    for function in functions:
        items += function.wrappers
        if len(function.wrappers) > 1:
            items.append(function)
    return [*sorted(items, key=_cuda_rank)]


def _among_passages(plan: Plan, functions: Sequence[Function]) -> list[Item]:
    """The wrappers between the passages of C++ of a .cwrap file, and then all the dispatchers."""
    passages = [
        Statement(text.rstrip(), at=text.at, blames_declaration=True, user_code=text) for text in plan.module.passages
    ]
    wanted = {id(wrapper) for function in functions for wrapper in function.wrappers}
    items: list[Item] = []
    placed = 0
    for wrapper in sorted(plan.wrappers, key=lambda wrapper: wrapper.declaration.passages_before):
        if id(wrapper) in wanted:
            items += passages[placed : wrapper.declaration.passages_before]
            placed = wrapper.declaration.passages_before
            items.append(wrapper)
    return items + passages[placed:] + [function for function in functions if len(function.wrappers) > 1]


def in_file_order(plan: Plan, functions: Sequence[Function]) -> list[Item]:
    """In a .cwrap file each wrapper stands where its block stood. Otherwise a function's overloads stay together."""
    return _among_passages(plan, functions) if plan.module.passages else _by_function(functions)
