"""From generated text to a linked module."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cwrap.analysis.devices import WITH_CUDA
from cwrap.model.errors import Error, Fault
from cwrap.pipeline.output import BuildSettings
from cwrap.pipeline.plan import Plan
from cwrap.targets.layout import hidden_macros, runtime_includes
from cwrap.toolchain import cuda
from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.dependencies import add_dependencies
from cwrap.toolchain.diagnostics import ToolFailure
from cwrap.toolchain.files import write_files
from cwrap.toolchain.precompiled import RuntimeHeaders
from cwrap.toolchain.stamps import Fingerprints
from cwrap.toolchain.steps import Compiled, Product, build_module, compile_to_inspect
from cwrap.workflow.adapting import adapt_headers
from cwrap.workflow.compiler_faults import explained
from cwrap.workflow.conversions import conversion_warnings
from cwrap.workflow.folder import OutputFolder
from cwrap.workflow.generation import Generation
from cwrap.workflow.hidden_state import is_undecided, refuse_hidden_state
from cwrap.workflow.splitting import split_only_without_state

_PROLOGUE = "#define CWRAP_HAS_DECLARATION_LINES\n"  # tells the runtime that __LINE__ is the declaration's line


class Built(NamedTuple):
    binary: bytes
    inputs: Fingerprints  # every file that went into it
    warnings: list[Fault]  # those that only a compiler could find


def _uses_pybind11(generation: Generation) -> bool:
    return generation.target_name == "pybind11" or any("pybind11" in name for name in generation.plan.out.includes)


def wrappers_hold_kernels(generation: Generation) -> bool:
    plan = generation.plan
    return plan.out.has_inline_code or bool(plan.out.sections["preamble"] or plan.module.passages)


def settings_of(generation: Generation) -> BuildSettings:
    return add_dependencies(generation.plan.out.build, generation.target_name, _uses_pybind11(generation))


def _compiler_for(generation: Generation, abi3: bool) -> tuple[Compiler, list[Fault]]:
    if abi3 and _uses_pybind11(generation):
        raise Error("pybind11 does not support the stable ABI", hint="build without abi3")
    settings = settings_of(generation)
    warnings = []
    toolkit = cuda.Toolkit.find() if cuda.is_needed(settings) else None
    if toolkit:
        toolkit.add_to(settings, generation.name)
        settings.defines.append(WITH_CUDA)
    elif cuda.is_needed(settings):
        warnings.append(cuda.leave_out(settings, generation.name))
    return Compiler(settings, abi3, wrappers_hold_kernels(generation), toolkit), warnings


def adapt(generation: Generation) -> None:
    """For another build system: does what a build would about headers that only C accepts, or that have state."""
    compiler = _compiler_for(generation, abi3=False)[0]
    adapt_headers(generation, compiler)
    with tempfile.TemporaryDirectory() as work:
        compiler.settings.include_dirs.append(Path(work, "src"))
        split_only_without_state(generation, compiler, Path(work))


def _called(generation: Generation) -> set[str]:
    return {signature.option.cname for signature in generation.plan.out.signatures}


def _give_launchers_their_flags(paths: list[Path], plan: Plan, settings: BuildSettings) -> None:
    """A source with kernels is compiled as a part of the launcher file that includes it."""
    for path, file in zip(paths, plan.out.launcher_files, strict=False):
        for include in file.includes:
            source = (settings.include_dirs[0] / include.spelling.strip('"')).resolve()
            if source in settings.source_args:
                settings.source_args[path] = settings.source_args[source]


def _runtime_headers(generation: Generation, compiler: Compiler) -> RuntimeHeaders:
    """The runtime's headers that can be precompiled. One inside an `#if`, as for CUDA, cannot."""
    includes = generation.plan.out.includes
    optional = [name for name, include in includes.items() if name.startswith("cwrap/") and not include.condition]
    names = list(dict.fromkeys([f"cwrap/{generation.target.runtime}", *optional]))
    return RuntimeHeaders(names, hidden_macros([*compiler.settings.defines, *compiler.macros_in_flags()]), _PROLOGUE)


def _compile_and_link(generation: Generation, compiler: Compiler, work: Path) -> Product:
    split_only_without_state(generation, compiler, work)
    plan = generation.plan
    start = _PROLOGUE
    if macros := compiler.macros_in_flags():  # the wrappers themselves know only those of `defines`
        includes = runtime_includes(plan, generation.target.runtime, [*compiler.settings.defines, *macros])
        start += "".join(f"{each.code}\n" for each in includes)
    # The compiler reads copies with #line, which point at the plain ones and at the declaration.
    wrappers = {}
    for name, listing in generation.listings.items():
        text = listing.with_line_directives(work / "src" / name)
        if not name.endswith(".cu"):
            wrappers[work / "lines" / name] = (start + text).encode()
        elif compiler.toolkit:
            wrappers[work / "lines" / name] = text.encode()
    OutputFolder(work / "src", [generation]).write(wrappers)
    _give_launchers_their_flags([path for path in wrappers if path.suffix == ".cu"], plan, compiler.settings)
    runtime = _runtime_headers(generation, compiler)
    return build_module(generation.name, list(wrappers), compiler, work, _called(generation), runtime)


def _with_any_headers(generation: Generation, compiler: Compiler, work: Path) -> Product:
    """The headers are looked into only once the wrappers have failed, so those that C++ accepts cost nothing."""
    mark, first_failure = work / "src" / "headers-are-c", None
    if not mark.exists():
        try:
            return _compile_and_link(generation, compiler, work)
        except ToolFailure as failure:
            first_failure = failure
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
        raise (first_failure if first_failure and not adapted.is_needed else failure) from None
    write_files({mark: b""})  # the next build need not fail first
    return product


def _inspect(generation: Generation, compiler: Compiler, objects: list[Compiled]) -> None:
    def recompile(compiled: Compiled, flags: Sequence[str]) -> Compiled:
        return compile_to_inspect(compiled, compiler, flags, _called(generation))

    if compiler.optimises_when_linking:
        objects = [recompile(compiled, []) for compiled in objects]
    refuse_hidden_state(generation, objects, recompile)


def build(generation: Generation, work: Path, abi3: bool = False) -> Built:
    """Brings the module in `work` up to date. The caller holds the folder's lock."""
    compiler, warnings = _compiler_for(generation, abi3)
    compiler.settings.include_dirs.append(work / "src")  # for headers that plugins write
    try:
        product = _with_any_headers(generation, compiler, work)
    except ToolFailure as failure:
        raise explained(failure, generation.plan, generation.listings) from None
    if is_undecided(generation):
        _inspect(generation, compiler, product.objects)
    binary = product.path.read_bytes()
    return Built(binary, product.inputs, [*warnings, *conversion_warnings(generation.plan, binary)])
