"""The draft's module keys, and the flags that they imply for parsing and linking the header."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cwrap.importer.parsing.locating import Header, find_header
from cwrap.importer.rules.model import Keys, Rules
from cwrap.model.build_settings import BuildSettings
from cwrap.model.errors import Error
from cwrap.model.location import Text, located
from cwrap.model.text import python_name, unaccented
from cwrap.toolchain.dependencies import add_dependencies
from cwrap.toolchain.running import joined_flags

SECTIONS = ("constants", "types", "functions")  # to which the draft adds
_KEYS_WITH_PATHS = ("sources", "include_dirs", "library_dirs", "extends", "plugins")
_FLAG_FOR_PARSING = re.compile(r"-[IDU]|-isystem|-std=(?:c|gnu)\d[\dx]$")
_KEYS_THAT_NAME_A_LIBRARY = ("libraries", "sources", "pkg_config", "link_args")


def _module_name(stem: str) -> str:
    """A valid module name for a file's stem, which hides no module of Python's own."""
    name = re.sub(r"[^A-Za-z0-9_]+", "_", unaccented(stem))
    if name in sys.stdlib_module_names:  # as for zlib.h
        return f"{name}_c"
    return python_name(name if name.isidentifier() else f"_{name}")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _path(text: Text) -> Path:
    """Resolves a path against the folder of the file that has it."""
    return (text.at.source.folder / text).resolve()


def _file(item: Any) -> Any:
    """The path of an item of `sources`, which may be written as `{file, args}`."""
    return item["file"] if isinstance(item, Mapping) else item


def _relative(path: Path, home: Path) -> str:
    return (Path(os.path.relpath(path, home)) if path.drive == home.drive else path).as_posix()


def _moved(key: str, text: Any, home: Path) -> Any:
    """Rewrites a path of the rules file so that it holds from `home`, the draft's folder."""
    if isinstance(text, Mapping):
        return {**text, "file": _moved(key, text["file"], home)}
    if os.path.isabs(text) or text.at.source.folder.resolve() == home or (key == "plugins" and ".py:" not in text):
        return text
    return located(_relative(_path(text), home), text.at)


class Settings:
    """Joins the command line with the module keys of the rules, and finds the header."""

    def __init__(self, header: str, include_dirs: Sequence[Path], defines: Sequence[str], rules: Rules) -> None:
        self._rules, self._defines = rules, defines
        self.later_headers: list[str] = []  # those that declare the functions which the rules call
        given = rules.inherited
        for source in map(_file, given.get("sources", ())):
            if not _path(source).is_file():
                raise Error(
                    f"the source '{source}' does not exist", source.at, "a path is relative to the file that names it"
                )
        declared = BuildSettings(
            **{
                key: [_path(_file(item)) for item in given.get(key, ())]
                for key in ("sources", "include_dirs", "library_dirs")
            },  # type: ignore[arg-type]
            **{
                key: list(given.get(key, ()))
                for key in ("libraries", "pkg_config", "defines", "compile_args", "link_args")
            },  # type: ignore[arg-type]
        )
        for item in given.get("sources", ()):
            if isinstance(item, Mapping):
                declared.source_args[_path(item["file"])] = list(item.get("args", ()))
        declared.defines += defines
        self.build = add_dependencies(declared, "cpython", uses_pybind11=False)
        flags = joined_flags(self.build.compile_args, ["-I", "-D", "-U", "-isystem"])
        self.flags = [*filter(_FLAG_FOR_PARSING.match, flags), *(f"-D{define}" for define in self.build.defines)]
        flag_folders = [
            Path(flag.removeprefix("-I").removeprefix("-isystem")) for flag in self.flags if flag[:2] in ("-I", "-i")
        ]
        self._known_dirs = [folder.resolve() for folder in (*declared.include_dirs, *flag_folders) if folder.is_dir()]
        rules_folders = [name.at.source.folder for name in given.get("headers", ()) if _path(name).is_file()]
        self.header: Header = find_header(header, [*include_dirs, *self._known_dirs, *rules_folders])
        self.build.include_dirs += self.header.include_dirs
        self._own_source = self.header.path.with_suffix(".c")
        self._has_library = any(given.get(key) for key in _KEYS_THAT_NAME_A_LIBRARY)
        self._needs_own_source = not self._has_library and not self.header.is_system and self._own_source.is_file()
        if self._needs_own_source:
            self.build.sources.append(self._own_source)

    @property
    def names_library(self) -> bool:
        """Whether we know where the functions are defined: the rules say so, or a .c file lies beside the header."""
        return self._has_library or self._needs_own_source

    def _is_the_header(self, name: Text) -> bool:
        return name == self.header.name or _path(name) == self.header.path.resolve()

    @property
    def earlier_headers(self) -> list[str]:
        """The C headers that the rules list before this one, which it may need in order to compile."""
        listed = list(self._rules.inherited.get("headers", ()))
        end = next((position for position, name in enumerate(listed) if self._is_the_header(name)), None)
        return [name for name in listed[:end] if name.endswith(".h") and not name.startswith("cwrap/")]

    def keys(self, home: Path, stem: str) -> Keys:
        """The module keys to write in the draft. Their paths are relative to `home`."""
        given = {key: value for key, value in self._rules.module.items() if key not in SECTIONS}
        for key in given.keys() & _KEYS_WITH_PATHS:
            given[key] = [_moved(key, path, home) for path in as_list(given[key])]
        folders = [
            folder for folder in dict.fromkeys(self.header.include_dirs) if folder not in (home, *self._known_dirs)
        ]
        is_listed = any(map(self._is_the_header, self._rules.inherited.get("headers", ())))
        added = {
            "headers": [*([] if is_listed else [self.header.name]), *self.later_headers],
            "include_dirs": [_relative(folder, home) for folder in folders],
            "defines": list(self._defines),
            "sources": [_relative(self._own_source, home)] if self._needs_own_source else [],
        }
        keys: Keys = {"module": _module_name(stem)}
        for key, own in added.items():
            if whole := [*as_list(given.pop(key, [])), *own]:
                keys[key] = whole
        return keys | given
