"""Builds a module from its generated files, and runs the checks that need a compiler."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cwrap.analysis.devices import WITH_CUDA
from cwrap.model.build_settings import BuildSettings
from cwrap.model.errors import Error, Fault
from cwrap.pipeline.plan import Plan
from cwrap.targets.layout import hidden_macros, runtime_includes
from cwrap.toolchain import cuda
from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.dependencies import add_dependencies
from cwrap.toolchain.diagnostics import ToolFailure
from cwrap.toolchain.files import write_files
from cwrap.toolchain.precompiled import RuntimeHeaders
from cwrap.toolchain.stamps import Fingerprints
from cwrap.toolchain.steps import ObjectFile, Product, build_module, compile_to_inspect
from cwrap.workflow.conversions import conversion_warnings
from cwrap.workflow.folder import OutputFolder
from cwrap.workflow.generation import Generation
from cwrap.workflow.hidden_state import is_undecided, refuse_hidden_state
from cwrap.workflow.splitting import split_only_without_state

_PROLOGUE = "#define CWRAP_HAS_DECLARATION_LINES\n"  # tells the runtime that __LINE__ is the declaration's line


class Built(NamedTuple):
    """A finished module."""

    binary: bytes
    inputs: Fingerprints  # every file that went into it
    warnings: list[Fault]  # the warnings that generation alone could not find


def _uses_pybind11(generation: Generation) -> bool:
    return generation.target_name == "pybind11" or any("pybind11" in name for name in generation.plan.out.includes)


def wrappers_hold_kernels(generation: Generation) -> bool:
    """Whether kernels may be compiled in the wrappers' own file, from `code` or from a header."""
    plan = generation.plan
    return plan.out.has_inline_code or bool(plan.out.preamble or plan.module.passages)


def settings_of(generation: Generation) -> BuildSettings:
    """The declaration's build settings, with the flags that its packages and its target need."""
    return add_dependencies(generation.plan.out.build, generation.target_name, _uses_pybind11(generation))


def leaves_architectures_open(generation: Generation) -> bool:
    """Whether the module has CUDA code, and the user has not said for which GPUs."""
    settings = generation.plan.out.build
    return cuda.is_needed(settings) and not cuda.named_architectures(settings)


def _compiler_for(generation: Generation, abi3: bool, gpus: Sequence[int] = ()) -> tuple[Compiler, list[Fault]]:
    """Sets up the compiler for a module. Also returns a warning if its optional CUDA parts are left out."""
    if abi3 and _uses_pybind11(generation):
        raise Error("pybind11 does not support the stable ABI", hint="build without abi3")
    settings = settings_of(generation)
    warnings = []
    toolkit = cuda.Toolkit.find() if cuda.is_needed(settings) else None
    if toolkit:
        toolkit.add_to(settings, generation.name)
        settings.defines.append(WITH_CUDA)
        if gpus and not settings.cuda.archs:
            settings.cuda = settings.cuda._replace(archs=toolkit.architectures_for(gpus))
    elif cuda.is_needed(settings):
        warnings.append(cuda.leave_out(settings, generation.name))
    return Compiler(settings, abi3, wrappers_hold_kernels(generation), toolkit), warnings


def adapt(generation: Generation) -> None:
    """Adapts the generated files to the headers, as a build would, for another build system to compile.

    It translates headers that only C accepts, and keeps a large module in one file if its headers have state.
    """
    from cwrap.workflow.adapting import adapt_headers  # not at the top, since most builds do not need it

    compiler = _compiler_for(generation, abi3=False)[0]
    adapt_headers(generation, compiler)
    with tempfile.TemporaryDirectory() as work:
        compiler.settings.include_dirs.insert(0, Path(work, "src"))
        split_only_without_state(generation, compiler, Path(work))


def _called_functions(generation: Generation) -> set[str]:
    return {callee for signature in generation.plan.out.signatures for callee in signature.callees}


def give_launchers_their_flags(paths: list[Path], plan: Plan, settings: BuildSettings) -> None:
    """Copies the `args` of a CUDA source to the launcher file that includes it, since nvcc compiles only that."""
    for path, file in zip(paths, plan.out.launcher_files, strict=False):
        for include in file.includes:
            source = (plan.out.build.include_dirs[0] / include.spelling.strip('"')).resolve()
            if source in settings.source_args:
                settings.source_args[path] = settings.source_args[source]


def _runtime_headers(generation: Generation, compiler: Compiler) -> RuntimeHeaders:
    """The runtime's headers that can be precompiled. One inside an `#if`, as for CUDA, cannot."""
    includes = generation.plan.out.includes
    optional = [name for name, include in includes.items() if name.startswith("cwrap/") and not include.condition]
    names = list(dict.fromkeys([f"cwrap/{generation.target.runtime}", *optional]))
    return RuntimeHeaders(names, hidden_macros([*compiler.settings.defines, *compiler.macros_in_flags()]), _PROLOGUE)


def _compile_and_link(generation: Generation, compiler: Compiler, work: Path) -> Product:
    """Writes the generated files into `work`, and builds them as they are."""
    split_only_without_state(generation, compiler, work)
    plan = generation.plan
    prologue = _PROLOGUE
    if macros := compiler.macros_in_flags():  # The wrappers hide only the macros of `defines` from the runtime.
        includes = runtime_includes(plan, generation.target.runtime, [*compiler.settings.defines, *macros])
        prologue += "".join(f"{statement.code}\n" for statement in includes)
    # The compiler reads copies with #line, so that its messages point at the declaration or at the plain file.
    wrappers = {}
    for name, listing in generation.listings.items():
        text = listing.with_line_directives(work / "src" / name)
        if not name.endswith(".cu"):
            wrappers[work / "lines" / name] = (prologue + text).encode()
        elif compiler.toolkit:
            wrappers[work / "lines" / name] = text.encode()
    OutputFolder(work / "src", [generation]).write(wrappers)
    give_launchers_their_flags([path for path in wrappers if path.suffix == ".cu"], plan, compiler.settings)
    runtime = _runtime_headers(generation, compiler)
    return build_module(generation.name, list(wrappers), compiler, work, _called_functions(generation), runtime)


def _build_adapting_headers(generation: Generation, compiler: Compiler, work: Path) -> Product:
    """Builds the module, and if that fails, tries again with its C headers translated to C++.

    Trying first costs nothing for the usual headers, which C++ accepts. Testing them first would slow every build.
    """
    mark, first_failure = work / "src" / "headers-are-c", None
    if not mark.exists():
        try:
            return _compile_and_link(generation, compiler, work)
        except ToolFailure as failure:
            first_failure = failure
    from cwrap.workflow.adapting import adapt_headers  # not at the top, since most builds do not get this far

    adapted = adapt_headers(generation, compiler)
    if adapted is None and first_failure:
        raise first_failure
    if adapted is None:
        mark.unlink()
        return _compile_and_link(generation, compiler, work)
    compiler.settings.sources.append(work / "src" / adapted.source)
    try:
        product = _compile_and_link(generation, compiler, work)
    except ToolFailure as failure:
        # If C++ accepted the headers, the fault lies elsewhere, and the first message is about the user's own code.
        raise (first_failure if first_failure and not adapted.is_needed else failure) from None
    write_files({mark: b""})  # tells the next build to translate the headers at once
    return product


def _check_hidden_state(generation: Generation, compiler: Compiler, objects: list[ObjectFile]) -> None:
    def recompile(object_file: ObjectFile, flags: Sequence[str]) -> ObjectFile:
        return compile_to_inspect(object_file, compiler, flags, _called_functions(generation))

    if compiler.optimises_when_linking:
        objects = [recompile(object_file, []) for object_file in objects]
    refuse_hidden_state(generation, objects, recompile)


def _refuse_old_copies(plan: Plan, inputs: Fingerprints) -> None:
    """`#include "x.h"` looks beside the including file first, where it may find another file than a plugin's x.h."""
    settings = plan.out.build
    for folder in {*settings.include_dirs, *(source.parent for source in settings.sources)}:
        for name, file in plan.out.files.items():
            path = folder / name
            if str(path) in inputs and path.is_file() and path.read_bytes() != file.text.encode():
                message = f"the compiler read '{path}' in place of the '{name}' that the plugin {file.author} writes"
                hint = (
                    "if an earlier build left it there, delete it, and choose an output folder apart from the sources"
                )
                raise Error(message, plan.module.at, hint)


def build(generation: Generation, work: Path, abi3: bool = False, gpus: Sequence[int] = ()) -> Built:
    """Brings the module in the folder `work` up to date. The caller must hold that folder's lock.

    `gpus` are the architectures to build for if the user names none.
    """
    compiler, warnings = _compiler_for(generation, abi3, gpus)
    # For headers that plugins write. It comes first, since an earlier build may have left old copies among the sources.
    compiler.settings.include_dirs.insert(0, work / "src")
    compiler.settings.locate_generated_sources(work / "src")
    try:
        product = _build_adapting_headers(generation, compiler, work)
    except ToolFailure as failure:
        from cwrap.workflow.compiler_faults import explain_failure  # not at the top, since most builds succeed

        raise explain_failure(failure, generation.plan, generation.listings) from None
    _refuse_old_copies(generation.plan, product.inputs)
    if is_undecided(generation):
        _check_hidden_state(generation, compiler, product.objects)
    binary = product.path.read_bytes()
    return Built(binary, product.inputs, [*warnings, *conversion_warnings(generation.plan, binary)])
