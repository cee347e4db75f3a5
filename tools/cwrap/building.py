"""From generated text to a linked module."""

from __future__ import annotations

from pathlib import Path

from cwrap.generation import Generation
from cwrap.model.errors import Error
from cwrap.outputs import OutputFolder
from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.dependencies import add_dependencies
from cwrap.toolchain.steps import Product, build_module


def build(generation: Generation, work: Path, abi3: bool = False) -> Product:
    """Brings the module in `work` up to date. The caller holds the folder's lock."""
    out = generation.plan.out
    uses_pybind11 = generation.target_name == "pybind11" or any("pybind11" in name for name in out.includes)
    if abi3 and uses_pybind11:
        raise Error("pybind11 does not support the stable ABI", hint="build without abi3")
    settings = add_dependencies(out.build, generation.target_name, uses_pybind11)
    settings.include_dirs.append(work / "src")  # for headers that plugins write
    # The compiler reads copies with #line, which point at the plain ones and at the declaration.
    wrappers = {
        work / "lines" / name: listing.with_line_directives(work / "src" / name).encode()
        for name, listing in generation.listings.items()
    }
    OutputFolder(work / "src", [generation]).write(wrappers)
    has_kernels = out.has_inline_code or bool(out.sections["preamble"] or generation.plan.module.passages)
    return build_module(generation.name, list(wrappers), Compiler(settings, abi3, has_kernels), work)
