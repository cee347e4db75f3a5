"""The module keys that say how to compile and link."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Required, TypedDict

from cwrap.model.errors import suggest
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Module
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin

SOURCE_SUFFIXES = (".c", ".cpp", ".cc", ".cxx", ".cu")


class Source(TypedDict, total=False):
    file: Required[str]
    args: list[str]


SOURCES = Key(
    "sources",
    on="module",
    type=list[str | Source],
    doc="C, C++ and CUDA files compiled into the module. `{file: wide.c, args: [-mavx512f]}` gives one its own flags.",
)
INCLUDE_DIRS = Key("include_dirs", on="module", type=list[str], doc="More folders to search for headers.")
LIBRARY_DIRS = Key("library_dirs", on="module", type=list[str], doc="More folders to search for libraries.")
PLAIN_KEYS = (
    Key("libraries", on="module", type=list[str], doc="Libraries to link, named as for `-l`."),
    Key("pkg_config", on="module", type=list[str], doc="Packages whose flags `pkg-config` supplies."),
    Key("defines", on="module", type=list[str], doc="Macros, as `NAME` or `NAME=value`."),
    Key("compile_args", on="module", type=list[str], doc="More compiler flags, for wrappers and sources."),
    Key("link_args", on="module", type=list[str], doc="More linker flags."),
)


def _path(module: Module, text: str) -> Path:
    return (place_of(text, module.at).source.folder / text).resolve()


def include_dirs(module: Module) -> list[Path]:
    folders = [file.absolute().parent.resolve() for file in module.files]
    return list(dict.fromkeys(folders + [_path(module, text) for text in module.get(INCLUDE_DIRS, ())]))


def _as_mapping(item: str | Mapping[str, Any]) -> Mapping[str, Any]:
    return item if isinstance(item, Mapping) else {"file": item}


def source_names(module: Module) -> list[str]:
    return [_as_mapping(item)["file"] for item in module.get(SOURCES, ())]


def cuda_sources(module: Module) -> list[Path]:
    paths = dict.fromkeys(_path(module, text) for text in source_names(module) if text.endswith(".cu"))
    return list(filter(Path.is_file, paths))


class BuildKeys(Plugin):
    keys = (SOURCES, INCLUDE_DIRS, LIBRARY_DIRS, *PLAIN_KEYS)

    def process_module(self, module: Module, out: Output) -> None:
        build = out.build
        build.include_dirs += include_dirs(module)
        build.library_dirs += [_path(module, text) for text in module.get(LIBRARY_DIRS, ())]
        for key in PLAIN_KEYS:
            getattr(build, key.name).extend(module.get(key, ()))
        for item in map(_as_mapping, module.get(SOURCES, ())):
            text, args = item["file"], list(item.get("args", ()))
            path, at = _path(module, text), place_of(text, module.at)
            if path.suffix not in SOURCE_SUFFIXES:
                hint = f"use {', '.join(SOURCE_SUFFIXES)}; build any other into a library, and name that in `libraries`"
                out.ctx.report.error(f"'{text}' is not a C, C++ or CUDA source", at, hint)
            elif not path.is_file():  # a build system may be about to make it; a build that lacks it fails
                neighbours = [file.name for file in path.parent.glob("*.c*")]
                hint = suggest(path.name, neighbours) or "a path is relative to the file that names it"
                out.ctx.warn(f"the source '{text}' does not exist", at, hint)
            if path not in build.sources:
                build.sources.append(path)
            if args and build.source_args.setdefault(path, args) != args:
                hint = "to compile it twice, #include it from a second file, and list that"
                out.ctx.report.error(f"the source '{text}' is listed twice, with different `args`", at, hint)
