"""The module keys that say how to compile and link."""

from __future__ import annotations

from pathlib import Path

from cwrap.model.errors import suggest
from cwrap.model.keys import Key
from cwrap.model.location import place_of
from cwrap.model.nodes import Module
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin

SOURCE_SUFFIXES = (".c", ".cpp", ".cc", ".cxx", ".cu")
SOURCES = Key("sources", on="module", type=list[str], doc="C, C++ and CUDA files compiled into the module.")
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


def cuda_sources(module: Module) -> list[Path]:
    paths = dict.fromkeys(_path(module, text) for text in module.get(SOURCES, ()) if text.endswith(".cu"))
    return list(filter(Path.is_file, paths))


class BuildKeys(Plugin):
    keys = (SOURCES, INCLUDE_DIRS, LIBRARY_DIRS, *PLAIN_KEYS)

    def process_module(self, module: Module, out: Output) -> None:
        build = out.build
        build.include_dirs += include_dirs(module)
        build.library_dirs += [_path(module, text) for text in module.get(LIBRARY_DIRS, ())]
        for key in PLAIN_KEYS:
            getattr(build, key.name).extend(module.get(key, ()))
        for text in module.get(SOURCES, ()):
            path, at = _path(module, text), place_of(text, module.at)
            if path.suffix not in SOURCE_SUFFIXES:
                out.ctx.report.error(
                    f"'{text}' is not a C, C++ or CUDA source", at, f"use {', '.join(SOURCE_SUFFIXES)}"
                )
            elif not path.is_file():  # only a warning: a build system may be about to make it
                neighbours = [file.name for file in path.parent.glob("*.c*")]
                hint = suggest(path.name, neighbours) or "a path is relative to the file that names it"
                out.ctx.warn(f"the source '{text}' does not exist", at, hint)
            if path not in build.sources:
                build.sources.append(path)
