"""Tells another build system, such as CMake or Meson, how to build a generated module."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.toolchain import cuda
from cwrap.toolchain.compiler import (
    flags_of_sources,
    for_language,
    for_linking,
    for_wrappers,
    in_link_order,
    openmp_flags,
)
from cwrap.toolchain.environment import INCLUDE_FOLDER
from cwrap.workflow.building import settings_of, wrappers_hold_kernels
from cwrap.workflow.generation import Generation


def _absolute_paths(paths: Iterable[Path]) -> list[str]:
    return list(dict.fromkeys(path.absolute().as_posix() for path in paths))


def build_info(generation: Generation, folder: Path) -> str:
    """Returns the JSON for `cwrap generate --build-info`. `folder` is where the generated files are written."""
    settings = settings_of(generation)
    settings.locate_generated_sources(folder)
    if cuda.is_needed(settings):
        if not settings.cuda.is_optional:
            hint = "build it with setuptools or `cwrap build`, or write `cuda: {optional: true}` to leave CUDA out"
            raise Error(f"the module {generation.name} needs nvcc, which only cwrap's own builds run", hint=hint)
        cuda.leave_out(settings, generation.name)
    generated = [folder / name for name in generation.files]
    sources, compile_args = in_link_order(settings), [*settings.compile_args, *flags_of_sources(settings)]
    info = {
        "module": generation.name,
        "stub": _absolute_paths([folder / generation.stub_path])[0],
        "inputs": _absolute_paths(generation.inputs),
        "wrappers": _absolute_paths(folder / name for name in generation.listings if name.endswith(".cpp")),
        "sources": _absolute_paths([*(path for path in generated if path.name.endswith(".headers.c")), *sources]),
        "source_args": {
            path.as_posix(): settings.source_args[path] for path in sources if path in settings.source_args
        },
        "include_dirs": _absolute_paths([*settings.include_dirs, folder, INCLUDE_FOLDER]),
        "defines": settings.defines,
        "wrapper_args": for_wrappers(settings.compile_args, wrappers_hold_kernels(generation)),
        "c_args": for_language(settings.compile_args, is_c=True),
        "cpp_args": for_language(settings.compile_args, is_c=False),
        "library_dirs": _absolute_paths(settings.library_dirs),
        "libraries": settings.libraries,
        "link_args": [*for_linking(settings.link_args), *openmp_flags(compile_args, settings.link_args)],
    }
    return json.dumps(info, indent=2) + "\n"
