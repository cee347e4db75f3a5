"""Keeps a large module in one C++ file if its headers or its `code` have state.

Each part of a split module includes the headers, and so gets its own copy of a `static` variable. Generation already
looks for one in the text. A build also asks the compiler, which sees through macros and finds every header.
"""

from __future__ import annotations

from pathlib import Path

from cwrap.targets.layout import runtime_includes, users_includes
from cwrap.toolchain import probing, state
from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.files import write_files
from cwrap.workflow.generation import Generation

_BASICS = ["#include <stdbool.h>", "#include <stddef.h>", "#include <stdint.h>"]


def _may_be_repeated(lines: list[str], compiler: Compiler) -> bool | None:
    """Whether several files of one module may all have this code. Returns None if it does not compile."""
    try:
        with probing.object_file(compiler, "c++", lines, compiler.flags_to_keep_unused_code()) as path:
            symbols = state.users_symbols(path)
    except probing.Refused:
        return None
    return not any(symbol.is_unique or (symbol.is_writable and symbol.is_local) for symbol in symbols)


def split_only_without_state(generation: Generation, compiler: Compiler, work: Path) -> None:
    """If the module is split, asks the compiler whether that is safe, and puts it back in one file if not."""
    generation.set_has_state(False)
    if sum(name.endswith(".cpp") for name in generation.listings) == 1:
        return
    plan = generation.plan
    write_files({work / "src" / name: text.encode() for name, (text, _) in plan.out.files.items()})
    includes = [statement.code for statement in users_includes(plan)]
    preamble = [statement.code for statement in plan.out.preamble]
    # Most headers need nothing of cwrap's runtime, which takes seconds to compile in this way.
    verdict = _may_be_repeated([*_BASICS, *includes, *preamble], compiler)
    if verdict is None:
        runtime = runtime_includes(plan, generation.target.runtime, compiler.settings.defines)
        declared = [*(f"inline {variable};" for variable in plan.out.variables), *plan.out.prototypes]
        lines = [*(statement.code for statement in runtime), *includes, *declared, *preamble]
        verdict = _may_be_repeated(lines, compiler)
    generation.set_has_state(not verdict)
