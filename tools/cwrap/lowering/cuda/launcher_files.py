"""Puts the launchers into .cu files.

A kernel that is a template or is static can be named only in the source that defines it, which is its launcher's
*home*. So there is one generated file for each such source, which includes it, and is compiled in its place.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from cwrap.analysis.binding import Binding
from cwrap.analysis.invocation import bare_name
from cwrap.headers.files import HeaderFiles
from cwrap.headers.kernels import KernelFiles
from cwrap.lowering.composites.descriptors import TABLES_HEADER
from cwrap.lowering.composites.members import ASSEMBLY_HEADER
from cwrap.lowering.cuda.device_types import HALF_TYPES, scalars_of
from cwrap.lowering.module_builder import Include, LauncherFile, ModuleBuilder
from cwrap.lowering.wrapper import Launcher
from cwrap.model.scalars import with_parts
from cwrap.model.text import names_in
from cwrap.tree.stages import Stage

# Names in a launcher that no header needs to supply.
_OURS = {"size", "shape", "stride", "batch", "ld", "ndim", "data", "min", "max", "abs", "sizeof"}


def _runtime_includes(launchers: list[Launcher], named: set[str]) -> list[Include]:
    headers = ["cwrap/cuda/launcher.h"]
    if any(launcher.signature.lists for launcher in launchers):
        headers.append("cwrap/calls/lists.h")
    if any(statement.stage is Stage.ASSEMBLE for launcher in launchers for statement in launcher.statements):
        headers.append(ASSEMBLY_HEADER)
    if any(binding.descriptor for launcher in launchers for binding in launcher.signature.lists):
        headers.append(TABLES_HEADER)
    # A header that only declares a template need not include the types that it is called with.
    dtypes = {scalar.dtype for launcher in launchers for scalar in scalars_of(launcher.signature)}
    headers += sorted({HALF_TYPES[dtype].header for dtype in dtypes & HALF_TYPES.keys()})
    if "complex" in named:
        headers += ["complex", "cuda/std/complex"]
    return [Include(f"<{header}>") for header in headers]


class _Homes:
    """Finds each launcher's home, and the headers that must go with it."""

    def __init__(self, out: ModuleBuilder) -> None:
        self._out = out
        declared = {name: include for name, include in (out.includes | out.device_includes).items() if include.at}
        self._files = KernelFiles(HeaderFiles(out.build.include_dirs, out.build.defines), out.build.sources, declared)
        self._headers = [
            (include._replace(condition=""), self._files.headers[name]) for name, include in declared.items()
        ]
        out.inputs += self._files.paths

    def home_of(self, launcher: Launcher) -> Path | None:
        """The source that has the launcher's callee, or None if the headers alone have it."""
        callee = launcher.invocation.callee
        namespaces = set(re.findall(r"(\w+)\s*::", callee.partition("<")[0]))
        return self._files.source_of(bare_name(callee), namespaces, launcher.invocation.at)

    def includes_for(self, home: Path | None, launchers: list[Launcher]) -> list[Include]:
        statements = [statement for launcher in launchers for statement in launcher.statements]
        heads = " ".join(f"{launcher.header} {launcher.signature.condition or ''}" for launcher in launchers)
        named = names_in(" ".join([heads, *(statement.code for statement in statements)]))
        runtime = _runtime_includes(launchers, named)
        if home is None:
            return [*runtime, *(include for include, _ in self._headers)]

        # A header may have no include guard, so only those that have a name which the source lacks follow it.
        wanted = names_in(" ".join(statement.user_code for statement in statements))
        wanted |= names_in(heads) & self._out.ctx.c_names.constants
        wanted |= named & {name for entry in self._out.module.types.values() for name in names_in(entry.ctype.base)}
        arguments = (argument for launcher in launchers for argument in launcher.signature.option.arguments)
        wanted.update(*(names_in(argument.ctype.base) for argument in arguments if argument.has_fields))
        variables = {name for launcher in launchers for name in launcher.signature.shapes.variables}
        variables.update(*(with_parts(launcher.signature.option.named_dtypes) for launcher in launchers))
        lacking = wanted - variables - names_in(self._files.sources[home]) - _OURS
        further = [include for include, code in self._headers if lacking & names_in(code)]
        path = Path(os.path.relpath(home, self._out.build.include_dirs[0]))
        return [*runtime, Include(f'"{path.as_posix()}"'), *further]


def _files_by_home(launchers: list[Launcher], out: ModuleBuilder) -> dict[Path | None, LauncherFile]:
    homes = _Homes(out)
    by_home: dict[Path | None, list[Launcher]] = {}
    for launcher in launchers:
        with out.ctx.report.collecting():
            by_home.setdefault(homes.home_of(launcher), []).append(launcher)
    return {home: LauncherFile(homes.includes_for(home, own), own) for home, own in by_home.items()}


def _may_need_zeroing_kernel(binding: Binding) -> bool:
    """Whether `out=` may be an array that is zeroed, and has more gaps than the even rows which one memset covers."""
    array = binding.array
    if not array or not binding.from_out or not array.is_on_gpu or not array.zeroed or array.layout in ("C", "F"):
        return False
    return array.shape.batched or len(array.shape.dimensions) > (1 if array.layout in ("strided", "any") else 2)


def _with_zeroing_kernel(files: list[LauncherFile], out: ModuleBuilder) -> list[LauncherFile]:
    """The first file gets cwrap's own kernel for that, if the module can use it."""
    arrays = (array for signature in out.signatures for array in signature.arrays)
    if not out.ctx.has_python or not any(map(_may_need_zeroing_kernel, arrays)):
        return files
    first = files[0] if files else LauncherFile([], [])
    return [first._replace(includes=[Include("<cwrap/cuda/zeroing.h>"), *first.includes]), *files[1:]]


def write_launcher_files(out: ModuleBuilder) -> None:
    launchers = [launcher for wrapper in out.wrappers for launcher in wrapper.launchers]
    files = _files_by_home(launchers, out) if launchers else {}
    out.launcher_files += _with_zeroing_kernel(list(files.values()), out)
    out.build.cuda = out.build.cuda._replace(included_sources=tuple(filter(None, files)))
