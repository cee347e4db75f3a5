"""Asks the linker which of a header's functions its library lacks."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Collection
from pathlib import Path

from cwrap.model.errors import Error
from cwrap.pipeline.output import BuildSettings
from cwrap.toolchain import platforms, symbols
from cwrap.toolchain.compiler import Compiler
from cwrap.toolchain.environment import tool_environment

_NO_LIBRARY = re.compile(r"(?:cannot find|unable to find library|library not found for) -l([^\s:]+)")


def _failure(command: list[str], output: Path) -> str | None:
    result = subprocess.run(
        [*command, "-o", str(output)], capture_output=True, text=True, errors="replace", env=tool_environment()
    )
    return result.stdout + result.stderr if result.returncode else None


def _user_of(wanted: Collection[str]) -> str:
    lines = [f'extern void f{number}(void) __asm__("{symbol}");' for number, symbol in enumerate(wanted)]
    return "\n".join([*lines, f"void (*cwrap_probe[])(void) = {{{''.join(f'f{i}, ' for i in range(len(lines)))}0}};\n"])


def lacking(wanted: Collection[str], settings: BuildSettings) -> set[str] | None:
    """Of these symbols. None if the sources do not compile here, so that nobody can tell."""
    if symbols.may_be_missing(settings.link_args) or any(each.suffix == ".cu" for each in settings.sources):
        return None
    compiler, missing = Compiler(settings, False, False, None), set[str]()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        probe, objects = folder / "probe.c", [folder / f"{number}.o" for number in range(len(settings.sources) + 1)]
        for source, output in zip(settings.sources, objects[1:], strict=True):
            if _failure([*compiler.compile(source, is_wrapper=False), "-O0", "-w"], output):
                return None
        while True:  # a linker may stop at twenty
            probe.write_text(_user_of(sorted(set(wanted) - missing)))
            if _failure([*compiler.compile(probe, is_wrapper=False), "-w"], objects[0]):
                return None
            said = _failure([*compiler.link(objects), *platforms.current.strict_link_flags()], folder / "probe") or ""
            if match := _NO_LIBRARY.search(said):
                at = next((getattr(each, "at", None) for each in settings.libraries if each == match[1]), None)
                hint = "name it as for -l, install its development package, or add its folder to `library_dirs`"
                raise Error(f"the linker cannot find the library '{match[1]}'", at, hint)
            named = {each for name in symbols.undefined_in(said) for each in (name, f"_{name}")}  # as macOS has it
            found = named & (set(wanted) - missing)
            if not found:
                return missing
            missing |= found
