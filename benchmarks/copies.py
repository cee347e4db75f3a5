"""`convert` against NumPy's own copy, and `bounds` against its `min` and `max`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import cwrap
from benchmarks import recipes, report
from benchmarks.timing import Calls, best_of_processes, nanoseconds_per_call

Case = tuple[str, Any, Callable[[Any], Any]]  # our function, its argument, and NumPy's way


def _cases() -> dict[str, Case]:
    a = np.random.default_rng(0).random((700, 700)) * 99
    cases: dict[str, Case] = {}

    def copy(row: str, given: Any, dtype: str) -> None:
        cases[row] = f"to_{dtype}", given, lambda x: x.astype(dtype, "C")

    pairs = "float32 float64, int64 float64, int32 float64, bool float64, uint8 float32, float16 float32"
    for pair in f"{pairs}, float64 complex128, int64 int32, int32 int64".split(", "):
        source, target = pair.split()
        copy(f"{source} to {target}", a.astype(source), target)
    copy("the other byte order", a.astype(">f8"), "float64")
    copy("every other column", a[:, ::2], "float64")
    copy("3 columns of 4", a.reshape(-1, 4)[:, :3], "float64")
    copy("float32 to float64, 64 MB", np.ones(8_000_000, "f4"), "float64")
    cases["C order to Fortran's"] = "to_fortran", a, lambda x: x.astype("f8", "F")
    for dtype in ("int64", "int32", "uint8"):
        cases[f"bounds on {dtype}"] = "bounded", a.astype(dtype), lambda x: (x.min(), x.max())
    return cases


def _measure() -> dict[tuple[str, str], float]:
    ours, times = cwrap.load(recipes.SOURCES / "copies.yaml"), {}
    for row, (name, a, numpys) in _cases().items():
        functions = {"cwrap": getattr(ours, name), "NumPy": numpys}
        subjects = {
            (row, tool): Calls(["function(a)"], {"function": function, "a": a}) for tool, function in functions.items()
        }
        times.update(nanoseconds_per_call(subjects))
    return times


def run(folder: Path, repeat: int) -> str:
    times = best_of_processes(_measure, repeat)
    pairs = {row: (times[row, "cwrap"], times[row, "NumPy"]) for row in _cases()}
    rows = [[row, f"{a / 1000:.1f}", f"{b / 1000:.1f}", f"{a / b:.2f}"] for row, (a, b) in pairs.items()]
    return report.table(["µs per call", "cwrap", "NumPy", "ratio"], rows)
