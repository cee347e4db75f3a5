"""Prints a module's .cu files, which are the same on every target.

Only nvcc can compile a kernel's launch, so a wrapper calls a *launcher* in such a file. lowering/cuda/ writes those.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import Launcher, WrapperBuilder
from cwrap.pipeline.plan import Plan
from cwrap.targets.conditions import sections
from cwrap.targets.layout import include_statements
from cwrap.targets.listing import Listing, render
from cwrap.targets.signatures import heading


def launcher_prototype(wrapper: WrapperBuilder) -> str:
    """The declarations of the wrapper's launchers, for the wrapper's own file. Empty if it has none."""
    return "\n".join(f"{launcher.header};" for launcher in wrapper.launchers)


def _sections(launchers: Iterable[Launcher]) -> list[tuple[str, list[Launcher]]]:
    return sections(launchers, lambda launcher: launcher.signature.condition)


def launcher_sources(plan: Plan, name: str) -> dict[str, Listing]:
    """The .cu files of the module `name`, by their names."""
    files = {}
    for number, file in enumerate(plan.out.launcher_files, 1):
        files[f"{name}.launch{number if number > 1 else ''}.cu"] = render(
            "launch.cu.j2",
            source=plan.module.at.source.name,
            includes=[statement for include in file.includes for statement in include_statements(include)],
            sections=_sections(file.launchers),
            heading=heading,
        )
    return files


def launchers_of(functions: Sequence[Function]) -> Listing:
    """The launchers of some functions alone, for `cwrap show`."""
    launchers = (launcher for function in functions for wrapper in function.wrappers for launcher in wrapper.launchers)
    return render("launchers.cu.j2", sections=_sections(launchers), heading=lambda _: "// For nvcc:")
