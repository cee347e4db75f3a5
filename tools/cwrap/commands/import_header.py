"""`cwrap import`: drafts the declarations of a C header. importer/ does the work, and this file writes the draft.

A user may have edited an earlier draft by hand, so a file is replaced only if its checksum shows that nobody has.
"""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from cwrap.importer.output import stamp
from cwrap.importer.rules.model import Rules
from cwrap.importer.rules.reading import read_rules
from cwrap.importer.settings import Settings
from cwrap.model.errors import Error
from cwrap.toolchain.files import write_files


def _create(path: Path, data: bytes) -> None:
    """Writes a new file. Opening with "x" refuses even one that appeared while the header was being parsed."""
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


def _check_output(output: Path, may_replace: bool) -> None:
    """Raises an Error unless the draft may be written to `output`."""
    if output.suffix not in (".yaml", ".yml"):
        raise Error(f"'{output}' is not a .yaml file", hint=f"write `-o {output.stem}.yaml`")
    if not os.path.lexists(output):
        return
    hint = "remove it, or choose another name"
    if not may_replace:
        raise Error(f"'{output}' already exists, and only `--rules` replaces a draft", hint=hint)
    if not output.is_file() or not stamp.is_draft(data := output.read_bytes()):
        raise Error(f"'{output}' already exists, and is no draft of `cwrap import`", hint=hint)
    if not stamp.is_unedited(data):
        raise Error(
            f"'{output}' may have been edited: it does not end with the checksum of its text",
            hint="import under another name and compare; move any edits into the rules, and then remove this file",
        )


def run(options: Namespace) -> int:
    try:
        from cwrap.importer.importing import import_header
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "clang":
            raise
        raise Error("`cwrap import` needs libclang: pip install 'cwrap-codegen[import]'") from None
    output: Path | None = options.output
    if output:
        _check_output(output, bool(options.rules))
    rules = read_rules(options.rules) if options.rules else Rules()
    settings = Settings(options.header, options.include_dirs, options.defines, rules)
    document = import_header(settings, rules, output)
    if output is None:
        sys.stdout.buffer.write(document.text.encode())
    elif options.rules:
        _check_output(output, may_replace=True)  # again: it may have been saved while the header was parsed
        write_files({output.resolve(): document.text.encode()})
    else:
        _create(output, document.text.encode())
    name = settings.header.name
    if options.rules:  # without rules, the questions and the notes are only in the draft
        for lines in document.questions:
            print(*lines, "", sep="\n", file=sys.stderr)
        for line in (*document.warnings, *(f"{name}: note: {note}" for note in document.notes)):
            print(line, file=sys.stderr)
    print(f"{name}: functions: {document.ready} ready, {document.open} with questions", file=sys.stderr)
    return 0
