"""Helpers for testing plugins and declarations."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING

from cwrap.api import load
from cwrap.model.text import has_blocks
from cwrap.toolchain.cache import cache_folder
from cwrap.toolchain.files import write_files
from cwrap.toolchain.stamps import digest

if TYPE_CHECKING:
    from cwrap.pipeline.plugin import Plugin

__all__ = ["build"]


def build(
    declaration: str, plugins: Iterable[Plugin] = (), *, target: str = "cpython", files: Mapping[str, str] | None = None
) -> ModuleType:
    """Builds and imports the text of a .yaml or .cwrap file, which may be indented.

    `files` holds the text of headers and sources to put beside it. The build is cached.
    """
    text, beside = textwrap.dedent(declaration), dict(files or {})
    key = digest(repr((text, sorted(beside.items()))).encode())
    name = f"test_{key[:8]}.{'cwrap' if has_blocks(text) else 'yaml'}"
    folder = cache_folder() / "testing" / key
    write_files({folder / path: content.encode() for path, content in {**beside, name: text}.items()})
    return load(folder / name, target=target, plugins=plugins)
