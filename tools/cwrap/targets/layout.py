"""The parts of a C++ file that all targets share, and the order of wrappers and passages in it."""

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

Item = Statement | WrapperBuilder | Function  # a Function stands for what chooses among its overloads


def include_statements(include: Include) -> list[Statement]:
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
    """Not one like USE_SIMD, nor one that is meant for Python's or the system's headers."""
    return not (macro.startswith(("_", "Py")) or macro == "NDEBUG" or (macro.isupper() and "_" in macro))


def _is_ours(name: str, include: Include) -> bool:
    is_standard = name.isidentifier() and name.islower() and not include.is_local
    return is_standard or name.startswith("cwrap/")


def hidden_macros(defines: Iterable[str]) -> list[str]:
    """The macros among `defines`, such as `N=3`, that are hidden from the runtime's headers."""
    names = (IDENTIFIER.match(define) for define in defines)
    return list(dict.fromkeys(name[0] for name in names if name and _could_clash(name[0])))


def runtime_includes(plan: Plan, runtime: str, defines: Iterable[str]) -> list[Statement]:
    """The runtime and the standard library, out of reach of the macros that the command line defines."""
    macros = hidden_macros(defines)

    def plain(lines: Iterable[str]) -> list[Statement]:
        return [Statement(line) for line in lines]

    statements = plain(
        [*(f'#pragma push_macro("{name}")\n#undef {name}' for name in macros), f"#include <cwrap/{runtime}>"]
    )
    for name, include in plan.out.includes.items():
        if _is_ours(name, include):
            statements += include_statements(include)
    return statements + plain(f'#pragma pop_macro("{name}")' for name in macros)


def users_includes(plan: Plan) -> list[Statement]:
    includes = (include for name, include in plan.out.includes.items() if not _is_ours(name, include))
    return [statement for include in includes for statement in include_statements(include)]


def file_context(plan: Plan, runtime: str) -> dict[str, Any]:
    """The variables of the shared templates. `runtime` is the target's own header."""
    module, out = plan.module, plan.out
    includes = runtime_includes(plan, runtime, out.build.defines)  # first, where no C header's macro reaches them
    includes += users_includes(plan)
    return {
        "source": module.at.source.name,
        "doc": module.get("doc", "").strip(),
        "includes": includes,
        "out": out,
    }


def _cuda_rank(item: WrapperBuilder | Function) -> int:
    """Sorting by this puts all that needs an optional CUDA together, and then the dispatchers that name any of it."""
    wrappers = item.wrappers if isinstance(item, Function) else [item]
    if condition(wrappers) == IF_CUDA:
        return 1
    return 2 if any(condition([wrapper]) == IF_CUDA for wrapper in wrappers) else 0


def _by_function(functions: Sequence[Function]) -> list[Item]:
    items: list[WrapperBuilder | Function] = []
    for function in functions:
        items += function.wrappers
        if len(function.wrappers) > 1:
            items.append(function)
    return [*sorted(items, key=_cuda_rank)]


def _among_passages(plan: Plan, functions: Sequence[Function]) -> list[Item]:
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
