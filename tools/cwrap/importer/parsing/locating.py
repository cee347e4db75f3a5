"""Finds the header to import, as the compiler would."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cwrap.model.errors import Error
from cwrap.toolchain.environment import compiler_command, flags_from
from cwrap.toolchain.searches import search_list


class Header(NamedTuple):
    path: Path
    name: str  # as `#include` spells it
    is_system: bool
    include_dirs: list[Path]  # what a build needs to find it, and what it includes
    system_dirs: list[Path]


def _system_dirs() -> list[Path]:
    """Asks the C compiler for its include folders. libclang ships no stddef.h, and would take size_t for int."""
    command = [*compiler_command("CC"), *flags_from("CPPFLAGS")]
    if not (folders := search_list(command, "c")[0]):
        raise Error(f"'{command[0]} -E -v' did not list its include directories", hint="set CC to gcc or clang")
    return [Path(folder).resolve() for folder in folders]


def find_header(name: str, include_dirs: Sequence[Path]) -> Header:
    """Finds a header by its path or its name, and works out the shortest way for the draft to include it."""
    for folder in include_dirs:
        if not folder.is_dir():
            raise Error(f"the include directory '{folder}' does not exist")
    own, system = [folder.resolve() for folder in include_dirs], _system_dirs()
    found = next((folder / name for folder in (Path.cwd(), *own, *system) if (folder / name).is_file()), None)
    if found is None:
        raise Error(
            f"the header '{name}' was not found",
            hint="give its path, name its folder with -I, or install the library's development package",
        )
    path = found.parent.resolve() / found.name  # the file keeps its name: cblas.h is often a link
    if re.search(r'["<>]', str(path)) or not str(path).isprintable():
        raise Error(f"C cannot include {str(path)!r}", hint="rename it, without quotes, < or >")
    for folders in (own, system):
        if holders := [folder for folder in folders if path.is_relative_to(folder)]:
            spelling = min((path.relative_to(folder).as_posix() for folder in holders), key=len)
            return Header(path, spelling, folders is system, own, system)
    return Header(path, path.name, False, [path.parent, *own], system)
