"""The .cu files of a module, which are the same on every target."""

from __future__ import annotations

from collections.abc import Sequence

from cwrap.pipeline.functions import Function
from cwrap.pipeline.plan import Plan
from cwrap.targets.layout import include_statements
from cwrap.targets.listing import Listing, render
from cwrap.targets.signatures import heading


def launcher_sources(plan: Plan, name: str) -> dict[str, Listing]:
    files = {}
    for number, file in enumerate(plan.out.launcher_files, 1):
        includes = [statement for include in file.includes for statement in include_statements(include)]
        files[f"{name}.launch{number if number > 1 else ''}.cu"] = render(
            "launch.cu.j2",
            source=plan.module.at.source.name,
            includes=includes,
            launchers=file.launchers,
            heading=heading,
        )
    return files


def launchers_of(plan: Plan, functions: Sequence[Function]) -> Listing:
    """Those of some functions alone."""
    wanted = {id(signature) for function in functions for signature in function.signatures}
    launchers = [each for file in plan.out.launcher_files for each in file.launchers if id(each.signature) in wanted]
    return render("launchers.cu.j2", launchers=launchers, heading=lambda _: "// For nvcc:")
