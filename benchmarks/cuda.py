"""The host's time for a call that launches a tiny kernel: on a GPU if there is one, and else over the stand-in."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch

import cwrap
from benchmarks import recipes, report
from benchmarks.timing import Calls, best_of_processes, nanoseconds_per_call

LENGTH = 1000
ROWS = {"in place": "function(2.0, x, y)", "allocated output": "function(2.0, x)"}
COLUMNS = ("C API floor", "cwrap, host function", "cwrap, `launch`", "PyTorch's own")


@contextlib.contextmanager
def _machine() -> Iterator[tuple[Callable[[Path], ModuleType], Callable[[Any], Any]]]:
    """How to build a module, and how to put a NumPy array on the GPU."""
    if torch.cuda.is_available():
        yield cwrap.load, lambda array: torch.from_numpy(array).cuda()
        return
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "helpers"))
    import stand_in
    from stand_in import arrays

    with arrays.torch_with_cuda(), stand_in.changed(is_recording=0):
        yield stand_in.load, arrays.tensor


def _measure() -> dict[tuple[str, str], float]:
    with _machine() as (load, to_gpu):
        floor, ours = (load(recipes.SOURCES / f"{name}.yaml") for name in ("cuda_floor", "cuda"))
        pairs = [(floor.saxpy, floor.scale), (ours.saxpy, ours.scale), (ours.saxpy_launched, ours.scale_launched)]
        x, subjects = to_gpu(np.ones(LENGTH, "f4")), {}
        for column, pair in zip(COLUMNS, pairs, strict=False):
            y = to_gpu(np.ones(LENGTH, "f4"))
            if torch.cuda.is_available():
                pair[0](2.0, x, y)
                assert (y == 3).all() and (pair[1](2.0, x) == 2).all()
            for (row, expression), function in zip(ROWS.items(), pair, strict=True):
                subjects[row, column] = Calls([expression], {"function": function, "x": x, "y": y})
        if not torch.cuda.is_available():
            return nanoseconds_per_call(subjects)
        for row, expression in zip(ROWS, ("y.add_(x, alpha=2.0)", "x.add(x)"), strict=True):
            subjects[row, COLUMNS[-1]] = Calls([expression], {"x": x, "y": y})
        return nanoseconds_per_call(subjects, between_samples=torch.cuda.synchronize)  # a full queue would block


def run(folder: Path, repeat: int) -> str:
    times = best_of_processes(_measure, repeat)
    columns = [column for column in COLUMNS if any(key[1] == column for key in times)]
    where = torch.cuda.get_device_name() if torch.cuda.is_available() else "the stand-in"
    rows = [[row, *(f"{times[row, column]:.0f}" for column in columns)] for row in ROWS]
    return report.table([f"ns per call, on {where}", *columns], rows)
