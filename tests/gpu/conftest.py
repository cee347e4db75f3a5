"""Tests that need a GPU and nvcc. Each runs with those of PyTorch, CuPy and JAX that are installed with CUDA.

With CWRAP_STAND_IN set, the tests that name no library run over the stand-in, which checks their own logic.
"""

import importlib
import os

import pytest

from cwrap.toolchain.environment import nvcc_command
from support import KERNELS, MODULES

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the libraries share the GPU
OVER_STAND_IN = bool(os.environ.get("CWRAP_STAND_IN"))


def machine():
    """Imported late, since JAX reads its settings from the environment on import."""
    return importlib.import_module("stand_in.libraries" if OVER_STAND_IN else "real_libraries")


def pytest_sessionstart():
    if OVER_STAND_IN:
        return
    if machine().architecture() is None or not nvcc_command():
        pytest.exit("these tests need an NVIDIA GPU with its driver, and nvcc", returncode=1)
    if not any(map(machine().find_library, ("torch", "cupy", "jax"))):
        pytest.exit("these tests need PyTorch, CuPy or JAX, with CUDA", returncode=1)
    os.environ.setdefault("CUDAARCHS", str(machine().architecture()))


@pytest.fixture(autouse=True)
def in_use():
    with machine().in_use():
        yield


class Subject:
    """A target, and the library whose arrays it is given."""

    def __init__(self, target, library_name):
        self.target, self.library = target, machine().find_library(library_name)
        if self.library is None:
            pytest.skip(f"needs {library_name} with CUDA")
        self.architecture = machine().architecture()

    @property
    def gpu(self):
        return self.library.load(MODULES / "cuda/gpu.yaml", self.target)

    @property
    def kernels(self):
        return self.library.load(KERNELS, self.target)

    @property
    def cublas_kernels(self):
        if not machine().has_cublas():
            pytest.skip("needs cuBLAS")
        return self.library.load(KERNELS.with_name("kernels_cublas.yaml"), self.target)


def _subjects(*names):
    @pytest.fixture(params=names)
    def subject(request):
        return Subject(*request.param.split("-"))

    return subject


subject = _subjects("cpython-torch", "cpython-cupy", "torch-torch", "jax-jax")
with_streams = _subjects("cpython-torch", "cpython-cupy", "torch-torch")
on_cpython = _subjects("cpython-torch", "cpython-cupy")
with_bfloat16 = _subjects("cpython-torch", "torch-torch", "jax-jax")
with_tensors = _subjects("cpython-torch", "torch-torch")
on_torch = _subjects("torch-torch")
on_jax = _subjects("jax-jax")
