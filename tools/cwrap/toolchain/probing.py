"""Asks a compiler about a few lines, without building anything."""

from __future__ import annotations

import struct
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.platforms import for_one_architecture
from cwrap.toolchain.running import Said, run_tool

_MARK = "cwrap-measured"


class Refused(Error):
    pass


def _said(compiler: Compiler, language: str, lines: list[str], options: list[str]) -> Said:
    *command, _, _ = compiler.compile(Path("probe.c" if language == "c" else "probe.cpp"), is_wrapper=language != "c")
    return run_tool([*for_one_architecture(command), *options, "-x", language, "-"], "\n".join([*lines, ""]))


def _compiles(compiler: Compiler, language: str, lines: list[str], options: list[str]) -> bool:
    """With an object file, since Zig fails under -fsyntax-only."""
    with tempfile.TemporaryDirectory() as folder:
        return not _said(compiler, language, lines, [*options, "-c", "-o", str(Path(folder, "probe.o"))]).status


def is_c(compiler: Compiler, lines: list[str]) -> bool:
    return _compiles(compiler, "c", lines, ["-w"])


def is_cpp(compiler: Compiler, lines: list[str]) -> bool:
    return _compiles(compiler, "c++", lines, [])


@contextmanager
def object_file(compiler: Compiler, language: str, lines: list[str], options: Sequence[str] = ()) -> Iterator[Path]:
    """The lines, compiled into a temporary file. Raises Refused if they do not compile."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "probe.o")
        said = _said(compiler, language, lines, ["-w", "-fno-lto", *options, "-c", "-o", str(path)])
        if said.status:
            raise Refused(f"the compiler refused a question about the headers:\n{said.errors[:2000]}")
        yield path


def values_in_c(compiler: Compiler, lines: list[str], expressions: Sequence[str]) -> list[int]:
    """Constant expressions that follow the lines. Their values are read from an object file, and nothing is run."""
    if not expressions:
        return []
    table = f"const struct {{ char mark[16]; unsigned long long values[{len(expressions)}]; }} cwrap_measured"
    values = ",\n".join(expressions)
    with object_file(compiler, "c", [*lines, f'{table} = {{"{_MARK}", {{{values}}}}};']) as path:
        data = path.read_bytes()
    return list(struct.unpack_from(f"={len(expressions)}Q", data, data.index(_MARK.encode()) + 16))


def preprocess_c(compiler: Compiler, lines: list[str]) -> str:
    """With its #define and #include lines left in."""
    said = _said(compiler, "c", lines, ["-E", "-dD", "-dI", "-w"])
    return "" if said.status else said.out
