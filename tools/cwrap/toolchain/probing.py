"""Asks a compiler about a few lines, without building anything."""

from __future__ import annotations

from pathlib import Path

from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.platforms import for_one_architecture
from cwrap.toolchain.running import run_tool


def _run(compiler: Compiler, language: str, lines: list[str], options: list[str]) -> str | None:
    *command, _, _ = compiler.compile(Path("probe.c" if language == "c" else "probe.cpp"), is_wrapper=language != "c")
    said = run_tool([*for_one_architecture(command), *options, "-x", language, "-"], "\n".join([*lines, ""]))
    return None if said.status else said.out


def is_c(compiler: Compiler, lines: list[str]) -> bool:
    return _run(compiler, "c", lines, ["-fsyntax-only", "-w"]) is not None


def is_cpp(compiler: Compiler, lines: list[str]) -> bool:
    return _run(compiler, "c++", lines, ["-fsyntax-only"]) is not None


def preprocess_c(compiler: Compiler, lines: list[str]) -> str:
    """With its #define and #include lines left in."""
    return _run(compiler, "c", lines, ["-E", "-dD", "-dI", "-w"]) or ""
