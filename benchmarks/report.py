"""What the benchmarks print."""

import importlib.metadata
import platform
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.recipes import CXX
from cwrap.version import VERSION

PACKAGES = {
    "calls": ("NumPy", "torch", "nanobind", "pybind11", "Cython", "apache-tvm-ffi"),
    "build": ("NumPy", "nanobind", "pybind11", "Cython"),
    "editing": (),
    "copies": ("NumPy",),
    "structs": ("NumPy", "torch"),
    "choosing": ("NumPy", "torch"),
    "importing": ["libclang"],
    "loops": ("NumPy",),
    "generate": ("PyYAML",),
    "frameworks": ("NumPy", "torch", "JAX", "apache-tvm-ffi"),
    "cuda": ("torch",),
}


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.+)", cpuinfo.read_text(), re.MULTILINE) if cpuinfo.exists() else None
    return model[1] if model else platform.machine()


def environment(suite: str) -> str:
    """One line with all that the suite's figures depend on."""
    compiler = subprocess.check_output([*CXX, "--version"], text=True).splitlines()[0]
    packages = [f"{name} {importlib.metadata.version(name)}" for name in PACKAGES[suite]]
    return ", ".join([f"cwrap {VERSION}", f"Python {platform.python_version()}", *packages, compiler, processor()])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Markdown, with labels in the first column and figures in the others. It lines up in a terminal too."""
    lines = [header, *rows]
    first, *others = (max(4, *map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
    return "\n".join(
        f"| {' | '.join([label.ljust(first), *map(str.rjust, figures, others)])} |" for label, *figures in lines
    )


def progress(message: str) -> None:
    print(f"{message} ...", file=sys.stderr)
