"""Tests that need a GPU, PyTorch with CUDA, CuPy, JAX with CUDA, and nvcc. scripts/test-gpu runs them."""

import os

import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # three libraries share the GPU


def pytest_sessionstart():
    import torch

    if not torch.cuda.is_available():
        pytest.exit("these tests need a GPU, and a PyTorch with CUDA", returncode=1)
    major, minor = torch.cuda.get_device_capability()
    os.environ.setdefault("CUDAARCHS", f"{major}{minor}")
