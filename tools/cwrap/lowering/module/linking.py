"""BuildKeys: the module keys that say how to compile and link. A plugin's `out.link` takes the same ones."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Required, TypedDict

from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.lowering.passes import Pass
from cwrap.model.errors import suggest
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Module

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
# Each of these goes as it is into the attribute of BuildSettings that has its name.
_PLAIN_KEYS = (
    Key("libraries", on="module", type=list[str], doc="Libraries to link, named as for `-l`."),
    Key("pkg_config", on="module", type=list[str], doc="Packages whose flags `pkg-config` supplies."),
    Key("defines", on="module", type=list[str], doc="Macros, as `NAME` or `NAME=value`."),
    Key("compile_args", on="module", type=list[str], doc="More compiler flags, for wrappers and sources."),
    Key("link_args", on="module", type=list[str], doc="More linker flags."),
)
KEYS = (SOURCES, INCLUDE_DIRS, LIBRARY_DIRS, *_PLAIN_KEYS)


def _path(module: Module, text: str) -> Path:
    """A path is relative to the file that names it, which under `extends` is not always the module's own."""
    return (place_of(text, module.at).source.folder / text).resolve()


def include_dirs(module: Module) -> list[Path]:
    """The folders of the declaration files, and then those of `include_dirs`."""
    folders = [file.absolute().parent.resolve() for file in module.files]
    return list(dict.fromkeys(folders + [_path(module, text) for text in module.get(INCLUDE_DIRS, ())]))


def _sources(module: Module) -> list[Mapping[str, Any]]:
    return [item if isinstance(item, Mapping) else {"file": item} for item in module.get(SOURCES, ())]


def source_names(module: Module) -> list[str]:
    return [source["file"] for source in _sources(module)]


def cuda_sources(module: Module) -> list[Path]:
    paths = dict.fromkeys(_path(module, name) for name in source_names(module) if name.endswith(".cu"))
    return list(filter(Path.is_file, paths))


def _add_source(name: str, args: list[str], module: Module, out: ModuleBuilder) -> None:
    path, at, build, report = _path(module, name), place_of(name, module.at), out.build, out.ctx.report
    if path.suffix not in SOURCE_SUFFIXES:
        hint = f"use {', '.join(SOURCE_SUFFIXES)}; build any other into a library, and name that in `libraries`"
        report.error(f"'{name}' is not a C, C++ or CUDA source", at, hint)
    elif name in out.files:  # a plugin has written it, and where it will lie is not known yet
        build.generated_sources[name] = args
        return
    elif not path.is_file():  # a build system may be about to make it; a build that lacks it fails
        neighbours = [file.name for file in path.parent.glob("*.c*")]
        hint = suggest(path.name, neighbours) or "a path is relative to the file that names it"
        report.warn(f"the source '{name}' does not exist", at, hint)
    if path not in build.sources:
        build.sources.append(path)
    if args and build.source_args.setdefault(path, args) != args:
        hint = "to compile it twice, #include it from a second file, and list that"
        report.error(f"the source '{name}' is listed twice, with different `args`", at, hint)


def add_build_keys(module: Module, out: ModuleBuilder) -> None:
    """Adds the values of the keys in this file to the build settings. `module` need not have any other keys."""
    build = out.build
    build.include_dirs += [folder for folder in include_dirs(module) if folder not in build.include_dirs]
    build.library_dirs += [_path(module, text) for text in module.get(LIBRARY_DIRS, ())]
    for key in _PLAIN_KEYS:
        getattr(build, key.name).extend(module.get(key, ()))
    for source in _sources(module):
        _add_source(source["file"], list(source.get("args", ())), module, out)


def _finish(out: ModuleBuilder) -> None:
    add_build_keys(out.module, out)


BUILD_KEYS = Pass("BuildKeys", keys=KEYS, finish=_finish)
