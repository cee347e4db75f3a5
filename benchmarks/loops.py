"""Functions with `vectorize`, and their ufuncs, against ufuncs that are written by hand."""

import subprocess
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import cwrap
from benchmarks import recipes, report
from benchmarks.timing import Calls, best_of_processes, nanoseconds_per_call

BY_HAND = recipes.SOURCES / "by_hand_ufuncs.c"
COLUMNS = ("ufunc by hand", "cwrap", "cwrap's ufunc")


def _cases() -> dict[str, tuple[str, Any, Any]]:
    random = np.random.default_rng(0).random
    return {
        "two floats": ("blend", 1.0, 2.0),
        "8 elements": ("blend", random(8), random(8)),
        "10,000 elements": ("blend", random(10_000), random(10_000)),
        "10,000 elements and a float": ("blend", random(10_000), 2.0),
        "10,000 elements of float32": ("blend", random(10_000, "f4"), random(10_000, "f4")),
        "every other of 20,000": ("blend", random(20_000)[::2], random(20_000)[::2]),
        "300 by 1 and 300": ("blend", random((300, 1)), random(300)),
        "10,000 by 3 and 3": ("blend", random((10_000, 3)), random(3)),
        "300 by 300, transposed": ("blend", random((300, 300)).T, random((300, 300)).T),
        "a matrix and 10,000 vectors": ("rotate", random((3, 3)), random((10_000, 3))),
    }


def _measure(folder: Path) -> dict[tuple[str, str], float]:
    by_hand, ours = (
        recipes.import_functions(recipes.product(BY_HAND, folder)),
        cwrap.load(recipes.SOURCES / "loops.yaml"),
    )
    times = {}
    for row, (name, a, b) in _cases().items():
        functions = by_hand[name], getattr(ours, name), getattr(ours.ufuncs, name)
        subjects = {}
        for column, function in zip(COLUMNS, functions, strict=True):
            np.testing.assert_allclose(function(a, b), by_hand[name](a, b))
            subjects[row, column] = Calls(["function(a, b)"], {"function": function, "a": a, "b": b})
        times.update(nanoseconds_per_call(subjects))
    return times


def run(folder: Path, repeat: int) -> str:
    subprocess.run(recipes.numpy_extension(BY_HAND, folder), check=True)
    times = best_of_processes(partial(_measure, folder), repeat)
    rows = [[row, *(f"{times[row, column] / 1000:.2f}" for column in COLUMNS)] for row in _cases()]
    return report.table(["µs per call", *COLUMNS], rows)
