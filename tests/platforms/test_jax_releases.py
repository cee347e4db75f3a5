"""A module outlives the JAX that it was built beside."""

import os

import pytest

from support import command, run, write

pytestmark = pytest.mark.newest_jax

DECLARATION = """
    code: static void twice(int n, const float* x, float* y) { while (n--) y[n] = 2 * x[n]; }
    functions: [{name: twice, arguments: [int n, "const float x[n]", {arg: "float y[n]", output: true}]}]
"""


def test_it_runs_on_an_older_release(tmp_path):
    command("build", write(tmp_path, {"m.yaml": DECLARATION}), "--target", "jax", "--abi3", "-o", tmp_path)
    script = "import jax, m_jax; print(jax.jit(m_jax.twice)(jax.numpy.ones(2) + 1))"
    assert run(os.environ["CWRAP_TEST_OLDER_JAX"], "-c", script, cwd=tmp_path).stdout == "[4. 4.]\n"
