"""The files that a compiler or a linker found, and those that it would have preferred had they existed."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cwrap.toolchain import platforms
from cwrap.toolchain.environment import is_zig
from cwrap.toolchain.running import joined_flags, run_tool

_SEARCH_LIST = re.compile(r"search starts here:\n((?: .*\n)*)")
_NO_FOLDER = re.compile(r'ignoring nonexistent directory "(.*)"')
_HAS_INCLUDE = re.compile(rb'__has_include\s*\(\s*["<]([^">\n]+)')
_LINKERS_OWN_FOLDERS = ("/usr/local/lib", "/usr/local/lib64")


class Found(NamedTuple):
    read: list[str]
    passed_over: list[str]  # places where a file would have been taken in place of one of those


def search_list(compiler: list[str], language: str) -> tuple[list[str], list[str]]:
    """The folders in which it looks for headers, and those that it would if they existed."""
    said = run_tool([*platforms.for_one_architecture(compiler), "-E", "-v", "-x", language, os.devnull]).errors
    folders = [os.path.abspath(line.strip()) for lines in _SEARCH_LIST.findall(said) for line in lines.splitlines()]
    return folders, _NO_FOLDER.findall(said)


def _named_in_flags(command: Sequence[str]) -> list[str]:
    """Such as a response file or a version script."""
    flags = [word for word in command if word.startswith(("-", "@"))]
    return [part for flag in flags for part in re.split("[,=@]", flag)[1:] if os.path.isfile(part)]


def dependencies(depfile: Path) -> list[str]:
    text = os.fsdecode(depfile.read_bytes()).replace("\r\n", "\n").replace("\\\n", " ").partition(": ")[2]
    return [re.sub(r"\\([ #:])", r"\1", word).replace("$$", "$") for word in re.findall(r"(?:\\ |\S)+", text)]


def _first_absent(folder: str, name: str) -> str:
    """One absent folder stands for all the headers that it would hold."""
    path = folder
    for part in re.split(r"[/\\]", name):
        if not os.path.isdir(path := os.path.join(path, part)):
            break
    return path


def _rivals(headers: Iterable[str], folders: list[str], beside: set[str]) -> Iterator[str]:
    for header in headers:
        for position, folder in enumerate(folders):
            if header.startswith(folder + os.sep):
                name = header[len(folder) + 1 :]
                yield from (_first_absent(earlier, name) for earlier in (*folders[:position], *beside))


def would_hide(new_folders: Sequence[str], headers: Collection[str], search_path: Sequence[str]) -> bool:
    """Whether a compiler that searched `new_folders` first would find another file in place of one of `headers`."""
    candidates = {
        os.path.join(os.path.abspath(new_folder), header[len(folder) + 1 :])
        for header in headers
        for folder in search_path
        if header.startswith(folder + os.sep)
        for new_folder in new_folders
    }
    return any(os.path.isfile(path) for path in candidates if path not in headers)


def headers_of(command: list[str], read: Iterable[str], own_folders: Sequence[Path]) -> Found:
    """`command` ends with `-c SOURCE`. Files in `own_folders` are the user's."""
    *flags, _, source = command
    if source.endswith(".cu"):  # nvcc does not list its folders
        folders, absent = [os.path.abspath(flag[2:]) for flag in flags if flag.startswith("-I")], list[str]()
    else:
        folders, absent = search_list(flags, "c" if source.endswith(".c") else "c++")
    read = [os.path.abspath(path) for path in read]
    roots = tuple(f"{folder}{os.sep}" for folder in (*own_folders, Path(source).parent))
    own = [path for path in read if path.startswith(roots) and "site-packages" not in path]
    beside = {os.path.dirname(path) for path in own}  # `#include "x.h"` looks there first
    asked = {os.fsdecode(name) for path in own for name in _HAS_INCLUDE.findall(Path(path).read_bytes())}
    passed_over = {
        *_rivals(read, folders, beside),
        *absent,
        *(_first_absent(folder, name) for name in asked for folder in (*folders, *beside)),
    }
    return Found([*read, *_named_in_flags(flags)], sorted(passed_over))


def libraries_of(command: list[str], trace: str) -> Found:
    """`trace` is what the linker printed for `-t`: a line a file, with an archive's member in brackets."""
    candidates = (part for line in trace.splitlines() for part in (line, *re.split("[()]", line)))
    read = [path for path in dict.fromkeys([*candidates, *command[1:]]) if os.path.isfile(path)]
    names = [flag[2:] for flag in command if flag.startswith("-l")]
    folders = [flag[2:] for flag in joined_flags(command, ["-L"]) if flag.startswith("-L")]
    said = run_tool([*command, "-print-search-dirs"]).out if names and not is_zig(command) else ""  # Zig would link
    if listed := re.search(r"^libraries: =?(.*)", said, re.MULTILINE):
        folders += [
            *listed[1].split(os.pathsep),
            *os.environ.get("LIBRARY_PATH", "").split(os.pathsep),
            *_LINKERS_OWN_FOLDERS,
        ]
    files = [
        file
        for name in names
        for file in (
            [name[1:]] if name[:1] == ":" else [each.format(name) for each in platforms.current.library_patterns]
        )
    ]
    passed_over = {os.path.abspath(os.path.join(folder, file)) for folder in folders if folder for file in files}
    if is_zig(command):  # it names no files, so each one that it may have taken counts
        read += sorted(filter(os.path.isfile, passed_over))
    return Found([*read, *_named_in_flags(command)], sorted(passed_over))
