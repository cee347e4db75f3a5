"""Asks the compiler questions about a few lines of code, with the module's own flags."""

from __future__ import annotations

import struct
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.platforms import for_one_architecture
from cwrap.toolchain.running import ToolOutput, run_tool

_MARK = "cwrap-measured"  # precedes the values in an object file, so that they can be found in any format


class Refused(Error):
    """The lines did not compile."""


def _run_compiler(compiler: Compiler, language: str, lines: list[str], options: list[str]) -> ToolOutput:
    """Gives the lines to the compiler on its standard input. `language` is "c" or "c++"."""
    source = Path("probe.c" if language == "c" else "probe.cpp")
    command = compiler.compile(source, is_wrapper=language != "c")[:-2]  # without `-c SOURCE`
    return run_tool([*for_one_architecture(command), *options, "-x", language, "-"], "\n".join([*lines, ""]))


def _compiles(compiler: Compiler, language: str, lines: list[str], options: list[str]) -> bool:
    """Whether the lines compile. This writes an object file, since Zig fails under -fsyntax-only."""
    with tempfile.TemporaryDirectory() as folder:
        return not _run_compiler(compiler, language, lines, [*options, "-c", "-o", str(Path(folder, "probe.o"))]).status


def is_c(compiler: Compiler, lines: list[str]) -> bool:
    """Whether the lines compile as C."""
    return _compiles(compiler, "c", lines, ["-w"])


def is_cpp(compiler: Compiler, lines: list[str]) -> bool:
    """Whether the lines compile as C++."""
    return _compiles(compiler, "c++", lines, [])


@contextmanager
def object_file(compiler: Compiler, language: str, lines: list[str], options: Sequence[str] = ()) -> Iterator[Path]:
    """Compiles the lines into a temporary object file. Raises Refused if they do not compile."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "probe.o")
        result = _run_compiler(compiler, language, lines, ["-w", "-fno-lto", *options, "-c", "-o", str(path)])
        if result.status:
            raise Refused(f"the compiler refused a question about the headers:\n{result.errors[:2000]}")
        yield path


def values_in_c(compiler: Compiler, lines: list[str], expressions: Sequence[str]) -> list[int]:
    """Evaluates constant expressions, such as `sizeof(struct s)`, as C does after the given lines.

    The values are read from an object file. Nothing is run, so this works with a cross compiler too.
    """
    if not expressions:
        return []
    table = f"const struct {{ char mark[16]; unsigned long long values[{len(expressions)}]; }} cwrap_measured"
    values = ",\n".join(expressions)
    with object_file(compiler, "c", [*lines, f'{table} = {{"{_MARK}", {{{values}}}}};']) as path:
        data = path.read_bytes()
    return list(struct.unpack_from(f"={len(expressions)}Q", data, data.index(_MARK.encode()) + 16))


def preprocess_c(compiler: Compiler, lines: list[str]) -> str:
    """Preprocesses the lines as C, and keeps #define and #include in the output. Returns "" if that fails."""
    result = _run_compiler(compiler, "c", lines, ["-E", "-dD", "-dI", "-w"])
    return "" if result.status else result.out
