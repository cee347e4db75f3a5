"""From generated text to a linked module."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from cwrap.model.errors import Error, Fault
from cwrap.model.text import names_in
from cwrap.targets.layout import runtime_includes
from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.dependencies import add_dependencies
from cwrap.toolchain.diagnostics import ToolFailure
from cwrap.toolchain.stamps import Fingerprints
from cwrap.toolchain.steps import build_module
from cwrap.workflow.conversions import conversion_warnings
from cwrap.workflow.folder import OutputFolder
from cwrap.workflow.generation import Generation


class Built(NamedTuple):
    binary: bytes
    inputs: Fingerprints  # every file that went into it
    warnings: list[Fault]  # those that only a compiler could find


def _undeclared_in_arguments(failure: ToolFailure, generation: Generation) -> list[Fault]:
    """The compiler gives the line of the call, where the fault is in the text of one argument."""
    unknown = failure.undeclared_names()
    faults = []
    for wrapper in generation.plan.wrappers:
        variables = wrapper.signature.shapes.variables
        arguments = wrapper.invocation.arguments if wrapper.invocation else ()
        for passed in arguments:
            for name in sorted(unknown & names_in(passed.written)):
                hint = f"write {variables[name]}" if name in variables else None
                faults.append(Fault(f"'{name}' is not declared in C", passed.at, hint))
    return list(dict.fromkeys(faults))


def build(generation: Generation, work: Path, abi3: bool = False) -> Built:
    """Brings the module in `work` up to date. The caller holds the folder's lock."""
    plan, out = generation.plan, generation.plan.out
    uses_pybind11 = generation.target_name == "pybind11" or any("pybind11" in name for name in out.includes)
    if abi3 and uses_pybind11:
        raise Error("pybind11 does not support the stable ABI", hint="build without abi3")
    settings = add_dependencies(out.build, generation.target_name, uses_pybind11)
    settings.include_dirs.append(work / "src")  # for headers that plugins write
    has_kernels = out.has_inline_code or bool(out.sections["preamble"] or plan.module.passages)
    compiler = Compiler(settings, abi3, has_kernels)
    start = "#define CWRAP_HAS_DECLARATION_LINES\n"
    if macros := compiler.macros_in_flags():  # the wrappers themselves know only those of `defines`
        includes = runtime_includes(plan, generation.target.runtime, [*settings.defines, *macros])
        start += "".join(f"{each.code}\n" for each in includes)
    # The compiler reads copies with #line, which point at the plain ones and at the declaration.
    wrappers = {
        work / "lines" / name: (start + listing.with_line_directives(work / "src" / name)).encode()
        for name, listing in generation.listings.items()
    }
    OutputFolder(work / "src", [generation]).write(wrappers)
    try:
        called = {signature.option.cname for signature in out.signatures}
        product = build_module(generation.name, list(wrappers), compiler, work, called)
    except ToolFailure as failure:
        raise Error.of([*_undeclared_in_arguments(failure, generation), *failure.faults]) from None
    binary = product.path.read_bytes()
    return Built(binary, product.inputs, conversion_warnings(plan, binary))
