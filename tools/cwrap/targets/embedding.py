"""The file from which a module includes the Python that it carries."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from cwrap.targets.listing import render

_EMBEDDED = Path(__file__).parents[1] / "embedded"


def runtime_file(name: str, modules: Iterable[str], carrier: str) -> dict[str, str]:
    """`modules` are those of embedded/, each after the ones that it imports."""
    sources = {each: (_EMBEDDED / f"{each}.py").read_text(encoding="utf-8") for each in ("__init__", *modules)}
    return {f"{name}.runtime.inc": str(render("runtime.inc.j2", modules=sources, carrier=carrier))}
