"""The modules whose calls are timed, and what each of them can take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tvm_ffi
from tvm_ffi.utils.kwargs_wrapper import make_kwargs_wrapper

from benchmarks import recipes


def load_tvm_ffi(path: Path) -> dict[str, Any]:
    module = tvm_ffi.load_module(path)
    functions: dict[str, Any] = {}
    for name in ("nothing", "subtract", "subtract_nogil", "digits", "dot", "scale", "total"):
        functions[name] = module.get_function(name)
        functions[name].release_gil = name.endswith("_nogil")
    fill, empty = functions["scale"], np.empty

    def scale(x: Any, a: float) -> Any:
        y = empty(len(x))
        fill(x, a, y)
        return y

    # Keywords go through a Python function, whose cost the positional case is spared.
    return {**functions, "scale": scale, "digits_by_keyword": make_kwargs_wrapper(functions["digits"], [*"abcdef"])}


class Contender(NamedTuple):
    recipe: recipes.Recipe
    file: str
    takes_tensors: bool = False
    load: Callable[[Path], dict[str, Any]] = recipes.import_functions

    @property
    def source(self) -> Path:
        return recipes.SOURCES / self.file

    def functions(self, folder: Path) -> dict[str, Any]:
        """By the names that the cases ask for."""
        found = dict(self.load(recipes.product(self.source, folder)))
        if "digits" in found:
            found.setdefault("digits_by_keyword", found["digits"])
        if self.takes_tensors:
            found["dot_of_tensors"] = found["dot"]
        return found


CONTENDERS = {
    "C API floor": Contender(recipes.floor, "calls_floor.c", takes_tensors=True),
    "cwrap": Contender(recipes.cwrap, "calls_cwrap.yaml", takes_tensors=True),
    "nanobind": Contender(recipes.nanobind, "calls_nanobind.cpp", takes_tensors=True),
    "pybind11": Contender(recipes.pybind11, "calls_pybind11.cpp"),
    "Cython": Contender(recipes.cython, "calls_cython.pyx"),
    "Cython, tuned": Contender(recipes.cython, "calls_cython_tuned.pyx"),
    "tvm-ffi": Contender(recipes.tvm_ffi, "calls_tvm_ffi.cpp", takes_tensors=True, load=load_tvm_ffi),
}
