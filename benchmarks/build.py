"""What it costs to build a large module, and how fast its functions then are."""

import subprocess
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import recipes, report, synthetic, timing, usage

FUNCTION_COUNT = 200
SEED = 0
LAST_ELEMENT = 8

TOOLS = {
    "C API floor": ("build_floor.c", synthetic.floor, recipes.floor),
    "cwrap": ("build_cwrap.yaml", synthetic.cwrap, recipes.cwrap),
    "nanobind": ("build_nanobind.cpp", synthetic.nanobind, recipes.nanobind),
    "pybind11": ("build_pybind11.cpp", synthetic.pybind11, recipes.pybind11),
    "Cython": ("build_cython.pyx", synthetic.cython, recipes.cython),
}


def write(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def verified_calls(module: Path, functions: Sequence[synthetic.Function]) -> timing.Calls:
    """One call of each function in turn, so that bulky wrappers pay for their cache misses."""
    exported = recipes.import_functions(module)
    variables = {dtype: np.arange(1, LAST_ELEMENT + 1, dtype=dtype) for dtype in synthetic.DTYPES.values()}
    variables |= {function.name: exported[function.name] for function in functions}
    expressions = []
    for function in functions:
        arrays = [synthetic.DTYPES[type] for type in function.arrays.values()]
        scalars = [synthetic.SAMPLES[type] for type in function.scalars.values()]
        expression = f"{function.name}({', '.join(map(str, [*arrays, *scalars]))})"
        if eval(expression, {}, variables) != LAST_ELEMENT * len(arrays) + sum(scalars):
            raise SystemExit(f"{module.name}: {expression} gives a wrong answer")
        expressions.append(expression)
    return timing.Calls(expressions, variables)


def time_calls(modules: Mapping[str, Path], functions: Sequence[synthetic.Function]) -> dict[str, float]:
    return timing.nanoseconds_per_call({name: verified_calls(path, functions) for name, path in modules.items()})


def run(folder: Path, repeat: int) -> str:
    functions = synthetic.random_functions(FUNCTION_COUNT, SEED)
    write(folder / "library.h", synthetic.header(functions))
    kernels = recipes.compile_kernels(write(folder / "library.c", synthetic.kernels(functions)), folder)
    rows, modules = {}, {}
    for name, (file, bind, recipe) in TOOLS.items():
        report.progress(f"Building {len(functions)} functions with {name}")
        source = write(folder / file, bind(Path(file).stem, functions))
        used = min(usage.measure(recipe(source, kernels, folder)) for _ in range(repeat))
        module = modules[name] = recipes.product(source, folder)
        subprocess.run(["strip", module], check=True)
        rows[name] = [name, *used.cells(), f"{module.stat().st_size / 1024:.0f}"]
    times = timing.best_of_processes(partial(time_calls, modules, functions), repeat)
    header = [f"{len(functions)} functions", "CPU seconds", "peak MiB", "stripped KiB", "mean ns per call"]
    return report.table(header, [[*row, f"{times[name]:.1f}"] for name, row in rows.items()])
