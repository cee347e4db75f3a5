"""One kernel as a JAX custom call and as a PyTorch op, each against what one would write by hand."""

import ctypes
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
import torch

import cwrap
from benchmarks import recipes, report
from benchmarks.timing import Calls, best_of_processes, nanoseconds_per_call

DECLARATION = recipes.SOURCES / "frameworks.yaml"
LOOP = 1000
ROWS = {
    "jax": "JAX, in a compiled loop, against a hand-written handler",
    "torch": "PyTorch, eager, against `custom_op` around the cpython wrapper",
}


def _jax_subjects(handler: Path) -> dict[tuple[str, str], Calls]:
    jax.config.update("jax_enable_x64", True)
    jax.ffi.register_ffi_target("by_hand", jax.ffi.pycapsule(ctypes.CDLL(str(handler)).scale_handler), platform="cpu")

    def by_hand(x: Any, a: float) -> Any:
        return jax.ffi.ffi_call("by_hand", jax.ShapeDtypeStruct(x.shape, x.dtype))(x, a=a)

    def looping(scale: Callable[[Any, float], Any]) -> Calls:
        loop = jax.jit(lambda x: jax.lax.fori_loop(0, LOOP, lambda _, x: scale(x, 1.001), x))
        x = jax.numpy.arange(8.0)
        np.testing.assert_allclose(loop(x), np.arange(8.0) * 1.001**LOOP)
        return Calls(["loop(x).block_until_ready()"], {"loop": loop, "x": x})

    return {("jax", "cwrap"): looping(cwrap.load(DECLARATION, target="jax").scale), ("jax", "other"): looping(by_hand)}


def _torch_subjects() -> dict[tuple[str, str], Calls]:
    cwrap.load(DECLARATION, target="torch")
    wrapper = cwrap.load(DECLARATION).scale

    def scale(x: torch.Tensor, a: float) -> torch.Tensor:
        return wrapper(x, a)

    torch.library.custom_op("by_hand::scale", scale, mutates_args=())
    x, subjects = torch.arange(8.0, dtype=torch.float64), {}
    for name, op in (("cwrap", torch.ops.timed.scale.default), ("other", torch.ops.by_hand.scale.default)):
        torch.testing.assert_close(op(x, 2.0), 2 * x)
        subjects["torch", name] = Calls(["op(x, 2.0)"], {"op": op, "x": x})
    return subjects


def _measure(handler: Path) -> dict[tuple[str, str], float]:
    times = nanoseconds_per_call(_jax_subjects(handler) | _torch_subjects())
    return {key: time / LOOP if key[0] == "jax" else time for key, time in times.items()}


def run(folder: Path, repeat: int) -> str:
    report.progress("building the hand-written handler")
    handler, kernels = folder / "handler.so", recipes.compile_kernels(recipes.SOURCES / "kernels.c", folder)
    flags = ["-std=c++17", "-O3", "-shared", "-isystem", jax.ffi.include_dir()]
    source = recipes.SOURCES / "frameworks_handler.cpp"
    subprocess.run([*recipes.CXX, *recipes.COMMON, *flags, source, kernels, "-o", handler], check=True)
    times = best_of_processes(partial(_measure, handler), repeat)
    pairs = {label: (times[name, "cwrap"], times[name, "other"]) for name, label in ROWS.items()}
    rows = [[label, f"{ours:.0f}", f"{other:.0f}", f"{ours / other:.2f}"] for label, (ours, other) in pairs.items()]
    return report.table(["ns per call", "cwrap", "the other", "ratio"], rows)
