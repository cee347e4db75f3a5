"""Puts each launcher in a .cu file that includes its kernel: a template or a static one can be named only there."""

from __future__ import annotations

import os
import re
from pathlib import Path

from cwrap.analysis.binding import Binding
from cwrap.headers.files import HeaderFiles
from cwrap.headers.kernels import KernelFiles
from cwrap.model.errors import Error
from cwrap.model.location import place_of
from cwrap.model.scalars import DTYPES, Scalar
from cwrap.model.text import names_in
from cwrap.pipeline.invocation import bare_name
from cwrap.pipeline.output import Include, Launcher, LauncherFile, Output
from cwrap.pipeline.plugin import PYTHON_TARGETS

_BUILT_IN_NAMES = {
    "real",
    "real_part",
    "size",
    "shape",
    "stride",
    "batch",
    "ld",
    "ndim",
    "data",
    "min",
    "max",
    "abs",
    "sizeof",
}
_HALF_HEADERS = {
    "float16": "cuda_fp16.h",
    "bfloat16": "cuda_bf16.h",
    "float8_e4m3fn": "cuda_fp8.h",
    "float8_e5m2": "cuda_fp8.h",
}


def scalar_of(binding: Binding) -> Scalar | None:
    """The number type of an argument, or of the elements of its array or its list."""
    travel = binding.item.travel
    return travel.scalar if travel else None


def _half_headers(launchers: list[Launcher]) -> list[Include]:
    """A header that only declares a template need not include the types that it is called with."""
    signatures = [launcher.signature for launcher in launchers]
    scalars = [scalar_of(binding) for signature in signatures for binding in signature.bindings.values()]
    scalars += [DTYPES[signature.option.dtype] for signature in signatures if signature.option.dtype]
    names = {_HALF_HEADERS[scalar.dtype] for scalar in scalars if scalar and scalar.dtype in _HALF_HEADERS}
    return [Include(f"<{name}>") for name in sorted(names)]


class _LauncherHomes:
    """Chooses the source that each launcher's file includes, which is its home, and the headers to go with it."""

    def __init__(self, out: Output) -> None:
        self.out = out
        declared = {name: include for name, include in (out.includes | out.device_includes).items() if include.at}
        self.files = KernelFiles(HeaderFiles(out.build.include_dirs, out.build.defines), out.build.sources, declared)
        self.headers = [(include, self.files.headers[name]) for name, include in declared.items()]
        out.inputs += self.files.paths

    def home_of(self, launcher: Launcher) -> Path | None:
        """The source that has the launcher's callee. None if the headers alone have it."""
        option = launcher.signature.option
        namespaces = set(re.findall(r"(\w+)\s*::", option.cname.partition("<")[0]))
        return self.files.source_of(bare_name(option.cname), namespaces, place_of(option.cname, option.at))

    def includes_for(self, home: Path | None, launchers: list[Launcher]) -> list[Include]:
        """The includes of the file for these launchers: cwrap's own, their home, and the headers that they need."""
        statements = [statement for launcher in launchers for statement in launcher.statements]
        texts = [text for launcher in launchers for text in (launcher.header, launcher.signature.condition or "")]
        named = names_in(" ".join([*texts, *(statement.code for statement in statements)]))
        own = [Include("<cwrap/cuda/launcher.h>")]
        if any(launcher.signature.lists for launcher in launchers):
            own.append(Include("<cwrap/calls/lists.h>"))
        own += _half_headers(launchers)
        if "complex" in named:
            own += [Include("<complex>"), Include("<cuda/std/complex>")]
        if home is None:
            return [*own, *(include._replace(condition="") for include, _ in self.headers)]
        # A header without a guard cannot be included twice. So one follows the source only if it has a name that the
        # launchers need and the source lacks.
        written = names_in(" ".join(statement.written for statement in statements))
        wanted = written | names_in(" ".join(texts)) & self.out.ctx.c_names.constants
        wanted |= named & {name for entry in self.out.ctx.module.types.values() for name in names_in(entry.ctype.base)}
        variables = {name for launcher in launchers for name in launcher.signature.shapes.variables}
        lacking = wanted - variables - names_in(self.files.sources[home]) - _BUILT_IN_NAMES
        more = [include._replace(condition="") for include, code in self.headers if lacking & names_in(code)]
        path = os.path.relpath(home, self.out.build.include_dirs[0])
        return [*own, Include(f'"{Path(path).as_posix()}"'), *more]


def launcher_files(launchers: list[Launcher], out: Output) -> dict[Path | None, LauncherFile]:
    """Groups the launchers into files, keyed by the source that each file includes."""
    homes = _LauncherHomes(out)
    by_home: dict[Path | None, list[Launcher]] = {}
    for launcher in launchers:
        try:
            by_home.setdefault(homes.home_of(launcher), []).append(launcher)
        except Error as error:
            out.ctx.report.add(error)
    return {home: LauncherFile(homes.includes_for(home, own), own) for home, own in by_home.items()}


def _may_have_many_gaps(binding: Binding) -> bool:
    """Whether `out=` may be an array that is zeroed, and is more than the evenly spaced rows which one memset does."""
    array = binding.array
    if not array or not binding.from_out or not binding.is_on_gpu or not array.zeroed or array.layout in ("C", "F"):
        return False
    return array.shape.batched or len(array.shape.dimensions) > (2 if array.layout.endswith("_padded") else 1)


def with_zeroing_kernel(files: list[LauncherFile], out: Output) -> list[LauncherFile]:
    """Adds cwrap's kernel for zeroing a strided `out=` to the first file, if some function may need it."""
    arrays = (array for signature in out.signatures if signature.runs_on_gpu for array in signature.arrays)
    if out.ctx.target not in PYTHON_TARGETS or not any(map(_may_have_many_gaps, arrays)):
        return files
    first = files[0] if files else LauncherFile([], [])
    return [first._replace(includes=[Include("<cwrap/cuda/zeroing.h>"), *first.includes]), *files[1:]]
