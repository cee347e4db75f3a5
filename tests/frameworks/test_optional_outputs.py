"""`when` on outputs and workspaces: what every target must agree on, and what only `cpython` has."""

import jax.numpy as jnp
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import cwrap
from support import MODULES, assert_no_leak, failing, faults, module_fixture

OPTIONAL = MODULES / "frameworks/optional.yaml"
ARRAYS = {"cpython": np.asarray, "torch": torch.as_tensor, "jax": jnp.asarray}

m = module_fixture(OPTIONAL)


@pytest.fixture(scope="module", params=ARRAYS)
def subject(request):
    """A module, and a function that makes its arrays."""
    return cwrap.load(OPTIONAL, target=request.param), lambda values: ARRAYS[request.param](np.float32(values))


def listed(results):
    return [None if result is None else np.asarray(result).tolist() for result in results]


def test_an_output_only_on_request(subject):
    m, array = subject
    x = np.float32([[0, 1, 2], [1, 1, 1]])
    for keywords in ({}, {"return_lse": False}, {"return_lse": True}):
        lse, y = m.softmax(array(x), **keywords)
        np.testing.assert_allclose(y, np.exp(x) / np.exp(x).sum(-1, keepdims=True), rtol=1e-6)
        assert (lse is not None) == keywords.get("return_lse", False)
    np.testing.assert_allclose(lse, np.log(np.exp(x).sum(-1)), rtol=1e-6)


def test_an_empty_output_is_not_none(subject):
    m, array = subject
    assert listed(m.powers(array([]), 3)) == [[], []]
    assert listed(m.powers(array([]), 2)) == [[], None]
    assert listed(m.survey(array([]), 2))[2] == []  # an array of bool, as most placeholders are


@settings(max_examples=25)
@given(st.lists(st.integers(-3, 3), max_size=6), st.integers(0, 63), st.sampled_from("AN"))
def test_c_gets_a_null_pointer_just_where_python_gets_none(subject, values, wanted, job):
    m, array = subject
    x = np.float32(values)
    pointers, *results = m.survey(array(x), wanted, job)
    if results[2] is not None:
        results[2] = np.frombuffer(np.asarray(results[2]).tobytes(), "f4")
    expected = wanted & 46 | (0 < len(x) <= 4) | (job == "A") << 4
    whole = [np.diff(x), x > 0, [x.min(initial=0), x.max(initial=0)], x.sum(), (x > 0).any()]
    assert int(pointers) == expected
    assert listed(results) == listed(value if expected >> bit & 1 else None for bit, value in enumerate(whole))


def test_an_input_that_may_be_none_as_the_condition(subject):
    m, array = subject
    assert listed(m.shift_backward(None, False, array([1, 2]))) == [[1, 2], None]
    assert listed(m.shift_backward(array([0, 0]), True, array([1, 2]))) == [[1, 2], None]
    assert listed(m.shift_backward(array([0, 0]), False, array([1, 2]))) == [[1, 2], [1, 2]]
    assert listed(m.shift_backward(array([]), False, array([]))) == [[], []]


def test_the_fields_of_a_struct(subject):
    m, array = subject
    assert listed(m.run_job(array([1, 2]), True)) == [[2, 4], None]
    assert listed(m.run_job(array([1, 2]), False)) == [None, 2]


def test_a_workspace_in_a_loop(subject):
    m, array = subject
    assert listed([m.plus_scratch(array([1, 2]), uses) for uses in (False, True)]) == [[1, 2], [2, 3]]


@pytest.mark.parametrize(("x", "wanted"), [([0, 0], False), ([0], True)])
def test_a_hook_cannot_change_the_condition(subject, x, wanted):
    m, array = subject
    with pytest.raises(ValueError, match="before_call or a plugin has changed `wanted`, on which slope depends"):
        listed(m.meddled(array(x), wanted))
    assert listed(m.meddled(array(x), not wanted)) == [[1] * len(x), None if wanted else [1, 1]]


def test_each_kind_of_element_in_a_template(subject):
    m, array = subject
    for x in (array([1, 0]), array([1, 0]) > 0):  # a placeholder of one overload has the dtype of the other's output
        assert listed([m.copied(x, False), m.copied(x, True), m.copied(x[:0], True)]) == [None, [1, 0], []]


def test_like(subject):
    m, array = subject
    x = array([[1, 2], [3, 4]]).T
    assert listed(m.followed(x, False)) == [-1, None]
    assert listed(m.followed(x, True)) == [1 if isinstance(x, jnp.ndarray) else 2, [[0, 0], [0, 0]]]


def test_descriptors(subject):
    m, array = subject
    assert listed(m.described(array([1]), False)) == [0, None, None]
    assert listed(m.described(array([1]), True)) == [3, [0], [0]]


def test_trim(m):
    x = np.float32([1, -2, 3])
    assert listed([m.positives(x, True), m.positives(x, False)]) == [[1, 3], None]


def test_out(m):
    x, square, cube = np.float32([1, 2]), np.full(2, 7, "f4"), np.full(2, 7, "f4")
    with pytest.raises(ValueError, match=r"powers\(\): out must have None for cube, .* only when `degree >= 3` holds"):
        m.powers(x, 2, out=(square, cube))
    with pytest.raises(ValueError, match="out must have None for kept"):
        m.positives(x, False, out=cube)
    assert listed([square, cube]) == [[7, 7], [7, 7]]
    assert listed(m.powers(x, 2, out=(square, None))) == [[1, 4], None]
    assert m.powers(x, 3, out=(None, cube))[1] is cube
    assert listed([square, cube]) == [[1, 4], [1, 8]]


def test_nothing_leaks(m):
    x, cube = np.float32([1, 2]), np.float32([0, 0])
    assert_no_leak(lambda: (m.survey(x, 0), m.survey(x, 63, "A"), m.positives(x, False)), x, times=2000)
    assert_no_leak(failing(m.powers, ValueError, x, 2, out=(None, cube)), x, cube, times=2000)


@pytest.mark.parametrize(
    ("target", "results"),
    [
        ("cpython", "tuple[_TensorT, _TensorT | None]"),
        ("pybind11", "tuple[_TensorT, _TensorT | None]"),
        ("torch", "tuple[torch.Tensor, torch.Tensor | None]"),
        ("jax", "tuple[jax.Array, jax.Array | None]"),
    ],
)
def test_stubs(tmp_path, target, results):
    cwrap.generate(OPTIONAL, tmp_path, target=target)
    stub = next(tmp_path.glob("*.pyi")).read_text()
    assert stub.partition("def powers(")[2].partition("-> ")[2].startswith(results)


def one(*arguments, keys=""):
    listed = "".join(f"\n    - {argument}" for argument in arguments)
    return f"types: {{H*: {{handle: Thing}}}}\nfunctions:\n- name: f\n  {keys}\n  arguments:\n    - int n\n    - const float x[n]{listed}"


def y(when):
    return f"{{arg: 'float y[n]', output: true, when: '{when}'}}"


@pytest.mark.parametrize(
    ("target", "text", "message"),
    [
        ("cpython", one("{arg: 'const float w[n]', when: n}"), "`when` cannot apply to 'w', which comes from the caller"),
        ("cpython", one("{arg: 'float w[n]', copy: true, output: true, when: n}"), "which comes from the caller"),
        ("cpython", one("{arg: 'float w[n]', output: true, free: free, when: n}"), "'w', which is no plain value"),
        ("cpython", one("{arg: H** made, output: true, when: n}"), "'made', which is no plain value"),
        ("cpython", one("{arg: int& k, output: true, when: n}"), "C cannot get a null pointer for 'k'"),
        ("cpython", one("{arg: int* k, output: true, pass: '&arg_k', when: n}"), "C cannot get a null pointer for 'k'"),
        ("cpython", one("{arg: Job j, fields: [{arg: int k, output: true, when: n}]}"), "a null pointer for 'k'"),
        ("cpython", one(y("n >")), "unexpected end"),
        ("cpython", one(y("wanted")), "add `{arg: bool wanted, pass: false}`"),
        ("cpython", one("bool wanted", y("wantd")), "did you mean 'wanted'?"),
        ("cpython", one("float p", y("p > 0")), "`when` is integer arithmetic, and 'p' is float"),
        ("cpython", one(y("x")), "'x' is never None"),
        ("cpython", one(y("view_y.size")), "cycle"),
        ("cpython", one(y("view_w.size")), "there is no view_w"),
        ("cpython", one(y("view_x")), "'view_x' is not an integer"),
        ("cpython", one("{arg: int* k, output: true}", y("k")), "'k' is filled by it"),
        ("cpython", one("{arg: 'float y[n]', output: true, trim: k}", "{arg: int* k, output: true, when: n}"), "'k' gives the length of 'y'"),
        ("cpython", one(y("n"), keys="vectorize: true"), "a loop has all its outputs"),
        ("cpython", one("'const int flags[1]'", y("flags[0]"), keys="device: cuda"), "this reads 'flags' on the host"),
        ("jax", one(y("wanted(n)")), "must know while tracing whether there is a 'y', but only C++ can compute 'wanted'"),
        ("torch", one(f"{{arg: P p, fields: [{{arg: bool wanted, traced: true}}, {y('wanted')}]}}"), "or be part of a `when`"),
        ("torch", one("'const float w[...]'", "{arg: int rows, value: view_w.batch}", "{arg: 'float y[...]', output: true, when: rows > 1}", keys="batched: true"), "under vmap or on several devices"),
    ],
)  # fmt: skip
def test_faults(tmp_path, target, text, message):
    said = faults(tmp_path, text, target=target)
    assert message in said and said.startswith(f"{tmp_path / 'm.yaml'}:{len(text.splitlines())}:")
