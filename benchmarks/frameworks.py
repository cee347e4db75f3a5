"""One kernel as a PyTorch op, on tensors and as a JAX call, against libtorch's C++ API, tvm-ffi and JAX's own."""

import ctypes
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
import torch
import tvm_ffi

import cwrap
from benchmarks import recipes, report
from benchmarks.timing import Calls, best_of_processes, nanoseconds_per_call

DECLARATION = recipes.SOURCES / "frameworks.yaml"
LOOP = 1000
Subjects = dict[tuple[str, str], Calls]
LOOPED = "JAX: in a compiled loop, against a hand-written handler"


def _pair(label: str, expression: str, ours: Any, other: Any, **variables: Any) -> Subjects:
    """`expression` calls `f`, and gives the same with both."""
    answers = [eval(expression, {"f": function, **variables}) for function in (ours, other)]
    torch.testing.assert_close(answers[0], answers[1])
    return {
        (label, side): Calls([expression], {"f": f, **variables}) for side, f in (("cwrap", ours), ("other", other))
    }


def _jax_subjects(handler: Path) -> Subjects:
    jax.config.update("jax_enable_x64", True)
    jax.ffi.register_ffi_target("by_hand", jax.ffi.pycapsule(ctypes.CDLL(str(handler)).scale_handler), platform="cpu")

    def by_hand(x: Any, a: float) -> Any:
        return jax.ffi.ffi_call("by_hand", jax.ShapeDtypeStruct(x.shape, x.dtype))(x, a=a)

    def looping(scale: Callable[[Any, float], Any]) -> Calls:
        loop = jax.jit(lambda x: jax.lax.fori_loop(0, LOOP, lambda _, x: scale(x, 1.001), x))
        x = jax.numpy.arange(8.0)
        np.testing.assert_allclose(loop(x), np.arange(8.0) * 1.001**LOOP)
        return Calls(["loop(x).block_until_ready()"], {"loop": loop, "x": x})

    scale, x = cwrap.load(DECLARATION, target="jax").scale, jax.numpy.arange(8.0)
    subjects = {(LOOPED, "cwrap"): looping(scale), (LOOPED, "other"): looping(by_hand)}
    label = "JAX: an eager call, against `jnp.negative`"
    for side, expression in (("cwrap", "scale(x, -1.0)"), ("other", "negative(x)")):
        variables = {"scale": scale, "negative": jax.numpy.negative, "x": x}
        subjects[label, side] = Calls([f"{expression}.block_until_ready()"], variables)
    return subjects


def _op_subjects(library: Path) -> Subjects:
    torch.ops.load_library(str(library))
    ours, native = cwrap.load(DECLARATION, target="torch"), torch.ops.native
    x = torch.arange(8.0, dtype=torch.float64)
    variables = {"x": x, "y": x.clone(), "p": x.clone().requires_grad_(), "grad": torch.autograd.grad}
    both = "grad(f(p, 2.0), p, x)"
    rows = [
        ("an op", "f(x, 2.0)", ours.scale, native.scale),
        ("with `convert`", "f(x, 2.0)", ours.converting, native.scale),
        ("an op that writes", "f(x, 2.0, y)", ours.into, native.into),
        ("recording", "f(p, 2.0)", ours.recorded, native.recorded),
        ("forward and backward", both, ours.recorded, native.recorded),
        ("the same with `convert`", both, ours.converted_and_recorded, native.recorded),
        ("a Python number for `traced`", "f(x, 2.0)", ours.traced, native.scale),
        ("through `torch.ops`", "f(x, 2.0)", torch.ops.timed.scale.default, native.scale),
    ]
    subjects: Subjects = {}
    for label, expression, function, op in rows:
        subjects |= _pair(f"PyTorch: {label}", expression, function, op.default, **variables)
    return subjects


def _tensor_subjects(library: Path) -> Subjects:
    ours, peer = cwrap.load(DECLARATION), tvm_ffi.load_module(library)
    x = torch.arange(8.0, dtype=torch.float64)
    return {
        **_pair("`cpython`: a new tensor like the input", "f(x, 2.0)", ours.kept, peer.scaled, x=x),
        **_pair("`cpython`: one of another shape", "f(x, 2.0)", ours.flattened, peer.scaled, x=x.reshape(2, 4)),
        **_pair("`cpython`: a written tensor", "f(x, 2.0, y)", ours.into, peer.scale, x=x, y=x.clone()),
    }


def _measure(handler: Path, ops: Path, peer: Path) -> dict[tuple[str, str], float]:
    times = nanoseconds_per_call(_op_subjects(ops) | _tensor_subjects(peer) | _jax_subjects(handler))
    return {key: time / LOOP if key[0] == LOOPED else time for key, time in times.items()}


def _library(source: str, folder: Path, *arguments: str | Path) -> Path:
    library = folder / f"{source}.so"
    command = [*recipes.CXX, *recipes.COMMON, "-O3", "-shared", recipes.SOURCES / source, *arguments, "-o", library]
    subprocess.run(command, check=True)
    return library


def run(folder: Path, repeat: int) -> str:
    report.progress("building the hand-written handler and ops")
    kernels, home = recipes.compile_kernels(recipes.SOURCES / "kernels.c", folder), Path(torch.__file__).parent
    handler = _library("frameworks_handler.cpp", folder, kernels, "-std=c++17", "-isystem", jax.ffi.include_dir())
    libtorch: list[str | Path] = [
        "-std=c++20",
        f"-isystem{home / 'include'}",
        home / "lib/libtorch_cpu.so",
        home / "lib/libc10.so",
    ]
    ops = _library("frameworks_native.cpp", folder, kernels, *libtorch)
    source = recipes.SOURCES / "calls_tvm_ffi.cpp"
    for command in recipes.tvm_ffi(source, kernels, folder):
        subprocess.run(command, check=True)
    times = best_of_processes(partial(_measure, handler, ops, recipes.product(source, folder)), repeat)
    pairs = {label: (times[label, "cwrap"], times[label, "other"]) for label, _ in times}
    rows = [[label, f"{ours:.0f}", f"{other:.0f}", f"{ours / other:.2f}"] for label, (ours, other) in pairs.items()]
    return report.table(["ns per call", "cwrap", "the other", "ratio"], rows)
