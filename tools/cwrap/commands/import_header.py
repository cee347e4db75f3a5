"""`cwrap import`: starter declarations for a C header."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from cwrap.importer.headers import find_header
from cwrap.model.errors import Error


def _create(path: Path, data: bytes) -> None:
    """Opening with "x" refuses even a file that appeared while the header was parsed."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("xb")
        try:
            with file:
                file.write(data)
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        raise Error(f"cannot write '{path}': {error.strerror}") from None


def run(options: Namespace) -> int:
    try:
        from cwrap.importer.document import import_header
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "clang":
            raise
        raise Error("`cwrap import` needs libclang: pip install 'cwrap-codegen[import]'") from None
    output: Path | None = options.output
    if output and os.path.lexists(output):
        raise Error(f"'{output}' already exists, and is never overwritten", hint="remove it, or choose another name")
    if output and output.suffix not in (".yaml", ".yml"):
        raise Error(f"'{output}' is not a .yaml file", hint=f"write `-o {output.stem}.yaml`")
    header = find_header(options.header, options.include_dirs)
    document = import_header(header, options.defines, output)
    if output:
        _create(output, document.text.encode())
    else:
        sys.stdout.buffer.write(document.text.encode())
    print(f"{header.name}: functions: {document.ready} ready, {document.open} with questions", file=sys.stderr)
    return 0
