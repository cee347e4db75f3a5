"""Tells another build system, such as CMake or Meson, how to build a generated module."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from cwrap.analysis.devices import WITH_CUDA
from cwrap.model.build_settings import BuildSettings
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
from cwrap.workflow.building import give_launchers_their_flags, settings_of, wrappers_hold_kernels
from cwrap.workflow.generation import Generation


def _absolute_paths(paths: Iterable[Path]) -> list[str]:
    return list(dict.fromkeys(path.absolute().as_posix() for path in paths))


def _settle_cuda(settings: BuildSettings, module: str, with_cuda: bool) -> bool:
    """Adds the toolkit to the settings of a module that needs it, or leaves its CUDA parts out. Says if it added it."""
    if not cuda.is_needed(settings):
        return False
    if not with_cuda and not settings.cuda.is_optional:
        hint = (
            "in CMake, write `find_package(cwrap CONFIG REQUIRED COMPONENTS CUDA)`; elsewhere, add --with-cuda. "
            "With `cuda: {optional: true}` it would build without"
        )
        raise Error(f"the module {module} needs nvcc, which this build does not run", hint=hint)
    toolkit = cuda.Toolkit.find() if with_cuda else None
    if toolkit is None:
        warning = cuda.leave_out(settings, module)
        if with_cuda:
            print(warning, file=sys.stderr)
        return False
    toolkit.add_to(settings, module)
    settings.defines.append(WITH_CUDA)
    return True


def build_info(generation: Generation, folder: Path, with_cuda: bool = False) -> str:
    """Returns the JSON for `cwrap generate --build-info`. `folder` is where the generated files are written."""
    settings = settings_of(generation)
    settings.locate_generated_sources(folder)
    has_cuda = _settle_cuda(settings, generation.name, with_cuda)
    launchers = [(folder / name).absolute() for name in generation.listings if has_cuda and name.endswith(".cu")]
    give_launchers_their_flags(launchers, generation.plan, settings)
    generated = [folder / name for name in generation.files]
    sources, compile_args = in_link_order(settings), [*settings.compile_args, *flags_of_sources(settings)]
    cuda_sources = [*launchers, *(path for path in sources if path.suffix == ".cu")]
    sources = [path for path in sources if path.suffix != ".cu"]
    info = {
        "module": generation.name,
        "stub": _absolute_paths([folder / generation.stub_path])[0],
        "inputs": _absolute_paths(generation.inputs),
        "wrappers": _absolute_paths(folder / name for name in generation.listings if name.endswith(".cpp")),
        "sources": _absolute_paths([*(path for path in generated if path.name.endswith(".headers.c")), *sources]),
        "cuda_sources": _absolute_paths(cuda_sources),
        "source_args": {
            path.as_posix(): settings.source_args[path]
            for path in (*sources, *cuda_sources)
            if path in settings.source_args
        },
        "include_dirs": _absolute_paths([*settings.include_dirs, folder, INCLUDE_FOLDER]),
        "defines": settings.defines,
        "wrapper_args": for_wrappers(settings.compile_args, wrappers_hold_kernels(generation)),
        "c_args": for_language(settings.compile_args, is_c=True),
        "cpp_args": for_language(settings.compile_args, is_c=False),
        "cuda_args": cuda.declared_flags(settings) if has_cuda else [],
        "cuda_arch_args": cuda.architecture_flags(settings) if has_cuda else [],
        "library_dirs": _absolute_paths(settings.library_dirs),
        "libraries": settings.libraries,
        "link_args": [*for_linking(settings.link_args), *openmp_flags(compile_args, settings.link_args)],
    }
    return json.dumps(info, indent=2) + "\n"
