"""One declaration gives the same numbers, and the same complaints, on cpython, jax and torch."""

import inspect
import re
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import cwrap
import references
from support import KERNELS, MODULES, command, faults, python, run, write

ARRAYS = {"cpython": np.array, "jax": jnp.array, "torch": torch.tensor}


class Target:
    def __init__(self, name):
        self.name = name
        self.kernels, self.m = (
            cwrap.load(path, target=name) for path in (KERNELS, MODULES / "frameworks/portable.yaml")
        )

    def array(self, values, dtype="f4"):
        return ARRAYS[self.name](np.array(values, dtype))

    def fails(self, message, function, *arguments, **keywords):
        """A framework wraps what a kernel raises in an exception of its own."""
        with pytest.raises(Exception, match=message):
            jax.block_until_ready(function(*arguments, **keywords))


@pytest.fixture(scope="module", params=ARRAYS)
def t(request):
    return Target(request.param)


def random(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape)


def assert_close(actual, expected):
    assert tuple(actual.shape) == np.shape(expected)
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_reference_kernels(t, dtype):
    a, b, q, k, v, g = random(3, 4), random(4, 5), random(2, 3, 4), random(2, 5, 4), random(2, 5, 6), random(3, 4) + 1
    with jax.enable_x64(dtype == "f8"):
        ta, tb, tq, tk, tv, tg = (t.array(array, dtype) for array in (a, b, q, k, v, g))
        assert_close(t.kernels.gemm(ta, tb, alpha=2), 2 * a @ b)
        assert_close(t.kernels.softmax(tq), references.softmax(q))
        assert_close(t.kernels.softmax_backward(ta, tg), a * (g - (a * g).sum(-1, keepdims=True)))
        for options in ({}, {"scale": 0.3, "causal": True, "window": 2}):
            assert_close(t.kernels.attention(tq, tk, tv, **options), references.attention(q, k, v, **options))
        assert np.asarray(t.kernels.softmax(ta)).dtype == dtype


def test_the_int4_product(t):
    w, scales, x = np.random.default_rng(0).integers(-8, 8, (3, 6)), random(3), random(6)
    assert_close(
        t.kernels.int4_matvec(t.array(cwrap.pack(w, "int4"), "u1"), t.array(scales), t.array(x)), scales * (w @ x)
    )


def test_arrays_written_in_place(t):
    x, y = t.array([1, 2]), t.array([10, 20])
    result = t.kernels.axpy(2, x, y)
    assert_close(result if t.name == "jax" else y, [12, 24])
    assert_close(t.m.in_place(x), [1, 3])


def test_the_signature_and_docs(t):
    assert str(inspect.signature(t.m.scalars)) == (
        "(small, single, flag, z=(1+2j), letter='A', text=None, side='right', bits=7, *, computed=Ellipsis, share=50"
        + (", out=None)" if t.name == "cpython" else ")")
    )
    assert t.kernels.gemm.__doc__.startswith("The matrix product")
    assert (hasattr(t.m, "absent"), hasattr(t.m, "python_only"), t.m.PAD) == (False, t.name == "cpython", 2)


def test_scalars_and_plugins(t):
    assert_close(t.m.scalars(3, 0.5, True), [3, 0.5, 1, 1, 2, 65, 99, 20, 7, 6, 0.5, 0])
    result = t.m.scalars(1, -0.0, False, 3j, "B", "four", t.m.Side.left, 2, computed=9, share=25)
    assert_close(result, [1, 0, 0, 0, 3, 66, 4, 10, 2, 9, 0.25, 1])
    t.fails("small must be positive", t.m.scalars, -1, 0, True)
    t.fails("small must fit int8", t.m.scalars, 128, 0, True)
    t.fails("single must fit float32", t.m.scalars, 1, 1e300, True)
    t.fails("small must be", t.m.scalars, 1.5, 0, True)
    t.fails("one of 'left', 'right'", t.m.scalars, 1, 0, True, side="up")


def test_hooks_and_raises(t):
    assert (float(t.m.total(t.array([1, 2]))), int(t.m.total(t.array([1, 2], "i4")))) == (4, 4)
    t.fails("unlucky 13", t.m.total, t.array([0] * 13))
    t.fails("negative: -1.5", t.m.total, t.array([-1.5]))
    t.fails("no overload takes", t.m.total, t.array([1], "i2"))


def test_wrong_shapes(t):
    t.fails(
        r"gemm\(\): b has shape \(4, 2\), expected \(k=3, n\)",
        t.kernels.gemm,
        t.array(random(2, 3)),
        t.array(random(4, 2)),
    )
    t.fails("must not be negative", t.m.range, -1)


def test_computed_shapes(t):
    x = t.array(random(4, 9))
    assert (tuple(t.m.shaped(x, "left").shape), tuple(t.m.shaped(x, t.m.Side.right, 0).shape)) == ((3, 5, 9), (4, 5, 4))
    assert_close(t.m.range(3), [0, 1, 2])
    assert_close(t.kernels.softmax(t.array(random(0, 3))), np.zeros((0, 3)))


def test_convert_copy_and_layouts(t):
    a = t.array(np.zeros((2, 3)))
    assert_close(t.m.columns(a), [[0, 2, 4], [1, 3, 5]])
    assert not a.any()
    assert_close(t.m.converted(t.array([1, 2], "i2")), [1, 2])
    assert_close(t.m.converted([0.5, 2]), [0.5, 2])
    t.fails("x must be an array of float32", t.m.converted, t.array([1], "i4"))


def test_nullable_bytes_and_overloads(t):
    assert_close(t.m.optional(), [0, 0])
    assert_close(t.m.optional(t.array([1, 1, 1])), [3, 1])
    copied = t.m.bytes(t.array([1.5]))
    assert (copied if t.name == "cpython" else np.asarray(copied).tobytes()) == np.float32(1.5).tobytes()
    assert [float(t.m.overloaded(x)[0]) for x in (1, 1.0, t.array([1]))] == [101, 201, 301]


@pytest.mark.parametrize("target", ["jax", "torch"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("arguments: [H* h]", r"cannot express the type 'H\*'.*targets:"),
        ("arguments: [F f]", "cannot express the type 'F'.*targets:"),
        ("return: const char*", "cannot express a result of type.*targets:"),
        ("return: 'double[3]'", "cannot express an array that C returns.*targets:"),
        ("only_register: true", "cannot express `only_register`.*targets:"),
        ("arguments: [{arg: 'float y[3]', output: true, trim: 2}]", "cannot express `trim`.*targets:"),
        ("arguments: [int x, CONSTANT $arg0]\n    cname: f", None),
        ("arguments: [int n, {arg: 'float y[bound(n)]', output: true}]", "only C.. can compute 'bound'.*targets:"),
        ("before_call: PyErr_Clear();", "a call of PyErr_Clear.*targets:"),
        ("batched: true", "needs an input with"),
        ("backward: gradeint", "did you mean 'gradient'"),
    ],
)
def test_what_a_target_cannot_express(tmp_path, target, line, message):
    text = f"functions:\n  - name: f\n    {line}\n  - name: gradient\ntypes: {{H*: {{handle: H}}, F: {{callback: void()}}}}"
    found = faults(tmp_path, text, target=target)
    assert re.search(rf"(?s)m.yaml:3:\d+: error: .*{message}" if message else r"(?s)express \$arg0.*targets:", found), (
        found
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'const float grad_z[n]'", "'grad_z' matches nothing of f.*did you mean 'grad_y'"),
        ("float grad_y", "'grad_y' must be an array"),
        ("'const float x[n]', {arg: 'float dx[n]', output: true}", "'dx' is not the gradient of an input"),
        ("'float x[n]'", "written in place"),
    ],
)
def test_a_backward_that_does_not_fit(tmp_path, arguments, message):
    forward = "{name: f, backward: g, arguments: [int n, 'const float x[n]', {arg: 'float y[n]', output: true}]}"
    found = faults(tmp_path, f"functions:\n- {forward}\n- {{name: g, arguments: [int n, {arguments}]}}", target="jax")
    assert re.search(rf"(?s)m.yaml:3:\d+: error: .*{message}", found), found


@pytest.mark.parametrize("target", ["jax", "torch"])
def test_a_missing_framework_is_one_line(tmp_path, target):
    path = write(tmp_path, {"m.yaml": "functions: []"})
    hide = f"import sys; sys.modules['{target}'] = None; "
    result = run(
        sys.executable,
        "-c",
        hide + "import cwrap.cli as c; sys.exit(c.main())",
        "build",
        path,
        "-o",
        tmp_path,
        "--target",
        target,
        check=False,
    )
    assert re.fullmatch(rf"cwrap: error: .* install the extra cwrap-codegen\[{target}\]\n", result.stderr)
    command("build", path, "-o", tmp_path, "--target", target)
    script = f"{hide}\ntry: import m_{target}\nexcept ImportError as error: print(error)"
    assert (
        python(script, cwd=tmp_path) == f"m_{target} needs {target}: install it, or the extra cwrap-codegen[{target}]"
    )
