"""What cannot be saved, traced, cast or left out is an error at its line."""

import pytest

import cwrap
from support import MODULES, faults

Y = "{arg: 'float y[n]', output: true}"
GRAD_X = "{arg: 'float grad_x[n]', output: true}"


def one(arguments, keys=""):
    return f"functions: [{{name: f, {keys} arguments: [{arguments}]}}]"


def pair(forward, backward):
    return f"functions:\n- {{name: f, backward: g, arguments: [int n, 'const float x[n]', {forward}]}}\n- {{name: g, arguments: [int n, {backward}, {GRAD_X}]}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one("{arg: float a, saved: true}"), "`saved` cannot apply to 'a', which is no output"),
        (one("int n, {arg: 'float y[n]', output: true, nullable: true}"), "only a gradient"),
        (one("{arg: 'const float x[1]', traced: true}"), "`traced` is for a number that the caller gives"),
        (one("{arg: float a, list: 2, traced: true}"), "the list 'a' cannot be `traced`"),
        (one("{arg: const char* s, traced: true}"), "`traced` is for a number that the caller gives"),
        (one(f"{{arg: int n, traced: true}}, {Y}"), "'n' is not known while tracing, so it cannot size anything"),
        (one("{arg: int n, traced: true}, 'const float x[n]'"), "cannot size anything"),
        (one(f"{{arg: int m, traced: true}}, {{arg: int n, value: 2 * m}}, {Y}"), "'m' is not known while tracing"),
        (one("{arg: float a, traced: true}", "device: cuda,"), "write `const float* a`"),
        (one("'const float x[1]'", "autocast: bfloat16,"), "f takes no array of bfloat16"),
        (one("{arg: double complex z, list: 2}"), "a list of 'double _Complex'"),
        (pair(f"{Y}, {{arg: 'float m[n]', output: true, saved: true}}", "'const float grad_m[n]'"), "'m' is saved, so it has no gradient"),
        (pair(f"{{arg: float a, traced: true}}, {Y}", "float a, 'const float grad_y[n]'"), "'a' is a traced float32 in f"),
        (pair(f"{{arg: int k, value: count()}}, {Y}", "int k, 'const float grad_y[n]'"), "f cannot pass 'k' on"),
        (pair(f"{{arg: 'float p[n]', list: 2}}, {Y}", "'const float grad_y[n]'"), "gradients cannot pass through 'p'"),
    ],
)  # fmt: skip
def test_faults(tmp_path, text, message):
    said = faults(tmp_path, text, target="torch")
    assert message in said and said.startswith(f"{tmp_path / 'm.yaml'}:")


def test_on_cpython_what_is_saved_is_returned_and_the_other_keys_do_nothing():
    np = pytest.importorskip("numpy")
    m = cwrap.load(MODULES / "frameworks/training.yaml")
    x = np.float32([1, 3])
    y, mean = m.centre(x, x)
    assert (y.tolist(), mean, m.scale(x, 3).tolist()) == ([-1, 3], 2, [3, 9])
    assert [gradient.shape for gradient in m.product_backward(x, x, x)] == [(2,), (2,)]
    assert m.split(0.5, whole=1).tobytes() == np.float64(0.5).tobytes() + np.int64(1).tobytes()
