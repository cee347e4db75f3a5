"""Lets one test call a module on cpython, jax and torch, with NumPy's arrays on both sides."""

import jax
import jax.numpy as jnp
import ml_dtypes  # noqa: F401 (it teaches NumPy the name bfloat16)
import numpy as np
import pytest
import torch

import cwrap
from support import MODULES


class OnTarget:
    def __init__(self, path, target):
        self.name, self.m = target, cwrap.load(MODULES / path, target=target)

    def array(self, values, dtype="float32"):
        if self.name == "torch":
            return torch.tensor(np.asarray(values)).to(getattr(torch, dtype))
        return (jnp if self.name == "jax" else np).array(np.asarray(values).astype(dtype))

    def values(self, array):
        """The name of its dtype, and its elements as a list."""
        wide = array.double().numpy() if self.name == "torch" else np.asarray(array).astype("float64")
        return str(array.dtype).removeprefix("torch."), wide.tolist()

    def error(self, kind, function, *arguments, **keywords):
        """The message of the exception that the call must raise."""
        with pytest.raises(kind) as caught:
            jax.block_until_ready(function(*arguments, **keywords))
        return str(caught.value)


def targets_fixture(path):
    """Makes a fixture that gives an OnTarget of the declaration file for each target."""

    @pytest.fixture(scope="module", params=["cpython", "jax", "torch"])
    def on_target(request):
        return OnTarget(path, request.param)

    return on_target
