"""Works out which files a compiler or a linker depended on, including files that do not exist.

A depfile lists the headers that were read. That is not enough: if `#include <v.h>` found `second/v.h`, then creating
`first/v.h` changes the build too. So each search also yields the places where a new file would take precedence.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cwrap.toolchain import platforms, stamps
from cwrap.toolchain.environment import is_zig
from cwrap.toolchain.running import joined_flags, run_tool

_SEARCH_LIST = re.compile(r"search starts here:\n((?: .*\n)*)")
_MISSING_FOLDER = re.compile(r'ignoring nonexistent directory "(.*)"')
_HAS_INCLUDE = re.compile(rb'__has_include\s*\(\s*["<]([^">\n]+)')
_LINKERS_OWN_FOLDERS = ("/usr/local/lib", "/usr/local/lib64")


class Search(NamedTuple):
    """The outcome of one tool's search for headers or libraries."""

    read: list[str]  # the files that it used
    passed_over: list[str]  # the places where a file would have been used instead, had there been one

    def fingerprints(self, started_ns: int, known: stamps.Fingerprints | None = None) -> stamps.Fingerprints:
        """Records the state of all those paths. Those in `known` were recorded earlier, and are not read again."""
        known = known or {}
        absent = stamps.absences((path for path in self.passed_over if path not in known), started_ns)
        return absent | stamps.fingerprints((path for path in self.read if path not in known), started_ns) | known


def search_list(compiler: list[str], language: str) -> tuple[list[str], list[str]]:
    """Asks a compiler for the folders in which it looks for headers, and for those it skips as they do not exist."""
    output = run_tool([*platforms.for_one_architecture(compiler), "-E", "-v", "-x", language, os.devnull]).errors
    folders = [os.path.abspath(line.strip()) for lines in _SEARCH_LIST.findall(output) for line in lines.splitlines()]
    return folders, _MISSING_FOLDER.findall(output)


def read_depfile(depfile: Path) -> list[str]:
    """Returns the prerequisites of the one make rule that a compiler wrote for -MD."""
    text = os.fsdecode(depfile.read_bytes()).replace("\r\n", "\n").replace("\\\n", " ").partition(": ")[2]
    return [re.sub(r"\\([ #:])", r"\1", word).replace("$$", "$") for word in re.findall(r"(?:\\ |\S)+", text)]


def headers_of(command: list[str], read: Iterable[str], users_folders: Sequence[Path]) -> Search:
    """Describes the search of a compile command, which ends with `-c SOURCE`, and which read the files `read`."""
    *flags, _, source = command
    missing_folders: list[str] = []
    if source.endswith(".cu"):  # nvcc does not list its folders
        folders = [os.path.abspath(flag[2:]) for flag in flags if flag.startswith("-I")]
    else:
        folders, missing_folders = search_list(flags, "c" if source.endswith(".c") else "c++")
    headers = [os.path.abspath(path) for path in read]

    roots = tuple(f"{folder}{os.sep}" for folder in (*users_folders, Path(source).parent))
    users_files = [path for path in headers if path.startswith(roots) and "site-packages" not in path]
    beside = {os.path.dirname(path) for path in users_files}  # `#include "x.h"` looks beside the including file first
    # A depfile does not mention a header that `__has_include` only looks for, whether that finds it or not.
    tested = {os.fsdecode(name) for path in users_files for name in _HAS_INCLUDE.findall(Path(path).read_bytes())}
    places = (os.path.abspath(os.path.join(folder, name)) for folder in {*folders, *beside} for name in tested)
    only_found = sorted(path for path in places if os.path.isfile(path) and path not in headers)

    found_in = {folder: _names_within(folder, headers) for folder in folders}
    passed_over = set(missing_folders)
    for folder in {*folders, *beside}:
        later_folders = folders if folder in beside else folders[folders.index(folder) + 1 :]
        passed_over |= _shortest_absent_paths(folder, tested.union(*(found_in[later] for later in later_folders)))
    return Search([*headers, *only_found, *_files_named_in_flags(flags)], sorted(passed_over))


def would_hide(new_folders: Sequence[str], headers: Collection[str], folders: Sequence[str]) -> bool:
    """Whether searching `new_folders` before `folders` would find another file in place of one of `headers`."""
    names = {name for folder in folders for name in _names_within(folder, headers)}
    paths = (path for folder in new_folders for path in _shortest_absent_paths(os.path.abspath(folder), names))
    return any(os.path.isfile(path) and path not in headers for path in paths)


def libraries_of(command: list[str], trace: str) -> Search:
    """Describes the search of a link command.

    `trace` is what the linker printed for `-t`: one file on each line, with an archive's member in brackets.
    """
    candidates = (part for line in trace.splitlines() for part in (line, *re.split("[()]", line)))
    read = [path for path in dict.fromkeys([*candidates, *command[1:]]) if os.path.isfile(path)]
    files = [file for flag in command if flag.startswith("-l") for file in _library_file_names(flag[2:])]
    folders = _library_folders(command) if files else []
    passed_over = {os.path.abspath(os.path.join(folder, file)) for folder in folders for file in files}
    if is_zig(command):  # Zig prints no trace, so every library that it may have taken counts as read.
        read += sorted(filter(os.path.isfile, passed_over))
    return Search([*read, *_files_named_in_flags(command)], sorted(passed_over))


def _names_within(folder: str, headers: Iterable[str]) -> set[str]:
    """The names by which `#include` finds those of the headers that lie below a folder, such as `sys/types.h`."""
    prefix = folder + os.sep
    return {header.removeprefix(prefix).replace(os.sep, "/") for header in headers if header.startswith(prefix)}


def _shortest_absent_paths(folder: str, names: Iterable[str]) -> set[str]:
    """Joins a folder with each header's name, but stops at the first part of the name that is not a folder.

    One absent folder, such as `include/bits`, then stands for the hundred headers that it would hold.
    """
    by_first_part: dict[str, list[str]] = {}
    for name in names:
        first_part, _, rest = name.partition("/")
        by_first_part.setdefault(first_part, []).append(rest)
    paths = set()
    for first_part, rests in by_first_part.items():
        path = folder + os.sep + first_part
        if any(rests) and os.path.isdir(path):
            paths |= _shortest_absent_paths(path, filter(None, rests))
        else:
            paths.add(path)
    return paths


def _files_named_in_flags(command: Sequence[str]) -> list[str]:
    """Finds the inputs that stand inside a flag, such as a response file or a version script."""
    flags = [word for word in command if word.startswith(("-", "@"))]
    return [part for flag in flags for part in re.split("[,=@]", flag)[1:] if os.path.isfile(part)]


def _library_file_names(library: str) -> list[str]:
    """The files that `-l<library>` may stand for. After a colon, it names one exactly."""
    if library.startswith(":"):
        return [library[1:]]
    return [pattern.format(library) for pattern in platforms.current.library_patterns]


def _library_folders(command: list[str]) -> list[str]:
    """The folders in which a link command looks for libraries."""
    folders = [flag[2:] for flag in joined_flags(command, ["-L"]) if flag.startswith("-L")]
    output = "" if is_zig(command) else run_tool([*command, "-print-search-dirs"]).out  # Zig would start to link
    if listed := re.search(r"^libraries: =?(.*)", output, re.MULTILINE):
        folders += listed[1].split(os.pathsep)
        folders += os.environ.get("LIBRARY_PATH", "").split(os.pathsep)
        folders += _LINKERS_OWN_FOLDERS
    return [folder for folder in folders if folder]
