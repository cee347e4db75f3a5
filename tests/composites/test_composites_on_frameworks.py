"""`fields` and `as` on `jax` and `torch`."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import cwrap
from support import MODULES

ARRAYS = {"jax": jnp.array, "torch": torch.tensor}
COMPILERS = {"jax": jax.jit, "torch": lambda function: torch.compile(function, fullgraph=True, backend="aot_eager")}
X = np.arange(6, dtype="f4").reshape(2, 3)


@pytest.fixture(scope="module", params=ARRAYS)
def target(request):
    with jax.enable_x64():
        yield request.param


def load(name, target):
    return cwrap.load(MODULES / f"composites/{name}.yaml", target=target)


def test_fields(target):
    m, x = load("fields", target), ARRAYS[target](X)
    assert_array_equal(m.copy_rows(x, negate=True), -X)
    assert_array_equal(COMPILERS[target](lambda x: m.copy_rows(x + 1))(x), X + 1)
    assert_array_equal(m.on_line(ARRAYS[target](X.astype("f8"))), 2 * X + 1)


def test_init_and_outputs(target):
    m = load("fields", target)
    assert [float(result) for result in m.sum_settings()] == [1018.5, 43, 0.25]
    assert float(m.sum_settings(tolerance=1, method="bisect")[0]) == 1015
    with pytest.raises(Exception, match="flags must fit its bit-field"):
        jax.block_until_ready(m.sum_settings(flags=8))


def test_the_gradient_of_a_field(target):
    m = load("fields", target)
    if target == "jax":
        gradient = jax.grad(lambda x: m.scale(3, x).sum())(jnp.array(X[0]))
    else:
        x = torch.tensor(X[0], requires_grad=True)
        (gradient,) = torch.autograd.grad(m.scale(3, x).sum(), x)
        torch.library.opcheck(torch.ops.fields.scale.default, (3.0, x))
    assert_array_equal(gradient, [3, 3, 3])


def test_descriptors(target):
    m, x = load("descriptors", target), ARRAYS[target](X)
    assert_array_equal(m.transpose(ARRAYS[target](X.astype("f8"))), X.T)
    assert_array_equal((jax if target == "jax" else torch).vmap(m.negate)(x), -X)
    assert float(m.firsts([x + 1, x[1]])) == 4
    with pytest.raises(Exception, match=r"x\[1\] got a null pointer"):
        jax.block_until_ready(m.firsts([x, x[None, None]]))
    assert int(m.live_tensors()) == 0
