"""Arguments in a struct or behind a descriptor, against the same arguments passed flat."""

import types
from pathlib import Path

import numpy as np
import torch

import cwrap
from benchmarks import recipes, report
from benchmarks.timing import Calls, best_of_processes, nanoseconds_per_call

# For each row, the flat call and then the other.
ROWS = {
    "`fields`, with an output": ("affine_flat(2.0, 1.0, x)", "affine_params(2.0, 1.0, x)"),
    "`as`, with members": ("corner_flat(x, y)", "corner_of_matrices(x, y)"),
    "`as`, with an expression": ("last_flat(row)", "last_of_span(row)"),
    "one object with parts": ("last_flat(row)", "last_of_address(holder)"),
}
SETTINGS = {
    "default": ("structs", "cpython"),
    "GIL kept": ("structs_with_gil", "cpython"),
    "torch": ("structs", "torch"),
}


def _measure() -> dict[tuple[str, str, int], float]:
    subjects: dict[tuple[str, str, int], Calls] = {}
    for setting, (name, target) in SETTINGS.items():
        module = cwrap.load(recipes.SOURCES / f"{name}.yaml", target=target)
        x, y = (np.arange(4, dtype="f4").reshape(2, 2) for _ in range(2))
        arrays = {"x": x, "y": y, "row": x[0]}
        given = {key: torch.from_numpy(array) for key, array in arrays.items()} if target == "torch" else arrays
        for row, calls in ROWS.items():
            names = [call.partition("(")[0] for call in calls]
            if all(hasattr(module, name) for name in names):
                variables = {**given, "holder": types.SimpleNamespace(data=x[0])}
                variables |= {name: getattr(module, name) for name in names}
                flat, other = (eval(call, variables.copy()) for call in calls)
                assert np.array_equal(flat, other)
                subjects |= {(row, setting, side): Calls([call] * 4, variables) for side, call in enumerate(calls)}
    return nanoseconds_per_call(subjects)


def run(folder: Path, repeat: int) -> str:
    times = best_of_processes(_measure, repeat)

    def cell(row: str, setting: str) -> str:
        if (row, setting, 0) not in times:
            return "-"
        flat, other = times[row, setting, 0], times[row, setting, 1]
        return f"{other:.0f} / {flat:.0f} = {other / flat:.2f}"

    rows = [[row, *(cell(row, setting) for setting in SETTINGS)] for row in ROWS]
    return report.table(["ns per call, over the flat call's", *SETTINGS], rows)
