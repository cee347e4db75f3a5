"""Asks the linker which of a header's functions its library lacks."""

from __future__ import annotations

import tempfile
from collections.abc import Collection
from pathlib import Path

from cwrap.model.build_settings import BuildSettings
from cwrap.toolchain import diagnostics, platforms, symbols
from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.running import run_tool


def _failure(command: list[str], output: Path) -> str | None:
    """Runs a compiler or a linker. Returns what it printed if it failed, and otherwise None."""
    said = run_tool([*command, "-o", str(output)])
    return said.both if said.status else None


def _probe_source(wanted: Collection[str]) -> str:
    """A C file that refers to each of these symbols."""
    lines = [f'extern void f{number}(void) __asm__("{symbol}");' for number, symbol in enumerate(wanted)]
    return "\n".join([*lines, f"void (*cwrap_probe[])(void) = {{{''.join(f'f{i}, ' for i in range(len(lines)))}0}};\n"])


def lacking(wanted: Collection[str], settings: BuildSettings) -> set[str] | None:
    """The symbols among `wanted` that do not link. None if the sources do not compile here, so that we cannot tell."""
    if symbols.may_be_missing(settings.link_args) or any(source.suffix == ".cu" for source in settings.sources):
        return None
    compiler, missing = Compiler(settings, False, False, None), set[str]()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        probe, objects = folder / "probe.c", [folder / f"{number}.o" for number in range(len(settings.sources) + 1)]
        for source, output in zip(settings.sources, objects[1:], strict=True):
            if _failure([*compiler.compile(source, is_wrapper=False), "-O0", "-w"], output):
                return None
        while True:  # a linker may stop after twenty errors, so link again without those symbols
            probe.write_text(_probe_source(sorted(set(wanted) - missing)))
            if _failure([*compiler.compile(probe, is_wrapper=False), "-w"], objects[0]):
                return None
            said = _failure([*compiler.link(objects), *platforms.current.strict_link_flags()], folder / "probe") or ""
            if error := diagnostics.missing_library(said, settings):
                raise error
            named = {
                spelling for name in symbols.undefined_in(said) for spelling in (name, f"_{name}")
            }  # as macOS has it
            found = named & (set(wanted) - missing)
            if not found:
                return missing
            missing |= found
