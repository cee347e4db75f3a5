"""The same call gives the same value on every target, or an exception of the same type."""

import decimal
import errno
import pickle
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
import torch

import cwrap
from support import MODULES


def load(target):
    return cwrap.load(MODULES / "frameworks/agreement.yaml", target=target)


@pytest.fixture(scope="module", params=["cpython", "jax", "torch"])
def target(request):
    return request.param


@pytest.fixture
def m(target):
    return load(target)


@pytest.fixture
def array(target):
    return torch.tensor if target == "torch" else np.array


def test_a_scalar_alone_chooses_the_overload(m):
    assert [int(m.width(value)) for value in (np.float32(1), 1.0, np.float64(1), 1, np.array(1, "f4"))] == [
        4,
        8,
        8,
        8,
        4,
    ]
    assert [int(m.kind(value)) for value in (3, np.int32(3), np.uint64(2**53 + 1), 3.0, np.uint64(2**63))] == [
        8,
        8,
        8,
        4,
        4,
    ]


def test_lists(m):
    assert [float(m.floats(value)) for value in ([1, 2.5], [[1], [2]], range(3), [], [np.ones(2), (1, True)])] == [
        3.5,
        3,
        3,
        0,
        4,
    ]
    assert [int(m.item_width(value)) for value in ([True, False], [1, 2], [1, 1000], [0.5, 1])] == [1, 1, 4, 4]


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("floats", [1e300], OverflowError),
        ("floats", [10**400], OverflowError),
        ("floats", [1j], TypeError),
        ("floats", ["1"], TypeError),
        ("floats", [None], TypeError),
        ("floats", [[1], [2, 3]], ValueError),
        ("floats", [1, [2]], ValueError),
        ("ints", [2**32 + 5], OverflowError),
        ("ints", [2**70], OverflowError),
        ("ints", [1.0], TypeError),
        ("ints", [[1]], ValueError),
        ("ints", np.array([2**32 + 5]), OverflowError),
        ("floats", np.array([1e300]), TypeError),
        ("refuse", 2**31, OverflowError),
        ("narrowed", 2**32 + 5, OverflowError),
        ("refuse", 2**70, OverflowError),
        ("refuse", 1.0, TypeError),
        ("refuse", None, TypeError),
        ("block", np.ones(2, "f4"), ValueError),
        ("block", None, TypeError),
        ("block", 1.0, TypeError),
    ],
)
def test_bad_arguments(m, array, name, value, error):
    with pytest.raises(error):
        getattr(m, name)(array(value) if isinstance(value, np.ndarray) else value)


def test_keywords_are_checked_by_name(m):
    with pytest.raises(TypeError):
        m.refuse(flag=1, code=True)


def test_bytes_are_counted_as_they_were_given(m, array):
    assert int(m.byte_count(array(np.zeros(3)))) == 24


def test_a_kernels_error_keeps_its_type(m, target):
    for code, error in ((1, ValueError), (2, m.Refusal), (3, FileNotFoundError), (4, decimal.Overflow)):
        with pytest.raises(error) as caught:
            m.refuse(code)
        assert isinstance(caught.value, RuntimeError) == (target != "cpython")
        assert code != 3 or caught.value.errno == errno.ENOENT
        copy = pickle.loads(pickle.dumps(caught.value))
        assert (type(copy), str(copy)) == (caught.type, str(caught.value))
    m.refuse(0)
    with pytest.raises(m.Refusal):
        m.refuse(2)


@pytest.mark.parametrize(
    ("target", "vmap", "ones"), [("jax", jax.vmap, jax.numpy.ones), ("torch", torch.vmap, torch.ones)]
)
def test_a_looping_vmap_over_no_rows(target, vmap, ones):
    assert tuple(vmap(load(target).block)(ones((0, 3))).shape) == (0, 3)


def test_the_gradient_at_a_python_number():
    assert jax.grad(load("jax").scale)(3.0) == 2


def test_tensors_on_two_devices():
    with pytest.raises(RuntimeError, match="b is on meta, but a is on cpu") as caught:
        load("torch").add(torch.ones(2), torch.ones(2, device="meta"))
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize("through_op", [False, True])
def test_a_float8_tensor_is_named(through_op):
    block = load("torch").block
    with pytest.raises(RuntimeError, match="got dtype float8_e4m3fn"):
        (torch.ops.agreement.block if through_op else block)(torch.ones(3).to(torch.float8_e4m3fn))


def test_a_list_under_compile_and_export():
    m = load("torch")

    class Model(torch.nn.Module):
        def forward(self, x):
            return x * m.floats([[1, 2.5]]) + m.ints((1, 2))

    x = torch.ones(1)
    assert torch.compile(Model(), fullgraph=True, backend="aot_eager")(x).tolist() == [6.5]
    assert torch.export.export(Model(), (x,)).module()(x).tolist() == [6.5]


@pytest.mark.parametrize("name", ["company", "company_if", "company_by_default"])
def test_a_kernel_runs_alone_unless_it_is_thread_safe(m, array, name):
    zero = array(np.zeros(1, "f4"))
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: int(getattr(m, name)(zero)), range(40))) == {1}


def test_ctrl_c_ends_the_wait_for_another_kernel():
    m = load("torch")
    yes, no = torch.ones(1), torch.zeros(1)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(m.linger, yes)
        try:
            while not m.lingering(no):
                time.sleep(0.001)
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.2)
                m.linger(no)
        finally:
            m.lingering(yes)
            signal.signal(signal.SIGALRM, before)
    assert m.linger(no) == 0


def outcome(function, *arguments):
    try:
        return int(function(*arguments))
    except (TypeError, OverflowError) as error:
        return TypeError if isinstance(error, TypeError) else OverflowError


@pytest.mark.parametrize("framework", ["jax", "torch"])
def test_every_target_chooses_the_same_overload(framework):
    dtypes = ["?", "i1", "i2", "i4", "i8", "u1", "f2", "f4", "f8", "c8"]
    scalars = [True, 1, 2**20, 0.5, 1e300, 1j, *(np.dtype(dtype).type(1) for dtype in dtypes)]
    arrays = [[1], [2**20], [0.5], *(np.ones(1, dtype) for dtype in dtypes)]
    ours, theirs = load("cpython").picked, load(framework).picked
    with jax.enable_x64():
        for x in arrays:
            given = torch.from_numpy(x) if framework == "torch" and not isinstance(x, list) else x
            assert [outcome(theirs, given, a) for a in scalars] == [outcome(ours, x, a) for a in scalars], x


def test_a_symbolic_size_t_that_is_divided():
    halved = torch.compile(load("torch").halved, fullgraph=True, backend="aot_eager")
    assert [len(halved(k)) for k in (8, 10, 13)] == [5, 6, 7]


def test_ceil_div_sizes_an_output(m, array):
    cases = [(0, 4), (1, 4), (4, 4), (5, 4), (5, -4), (3, -4), (8, -4)]
    assert [len(m.tiled(array(np.ones(n, "f4")), tile)) for n, tile in cases] == [2, 3, 3, 4, 1, 2, 0]
    with pytest.raises(ValueError, match="divides by zero"):
        m.tiled(array(np.ones(3, "f4")), 0)


def test_ceil_div_of_a_symbolic_length():
    class Model(torch.nn.Module):
        def forward(self, x):
            y = m.tiled(x, 4)
            return y, torch.ones(y.shape[0])  # the second has the traced length

    m = load("torch")
    program = torch.export.export(Model(), (torch.ones(9),), dynamic_shapes=({0: torch.export.Dim.DYNAMIC},)).module()
    assert [[len(y) for y in program(torch.ones(n))] for n in (4, 5, 13)] == [[3, 3], [4, 4], [6, 6]]
    tiled, shape = load("jax").tiled, jax.export.symbolic_shape("4 * n + 1")
    assert str(jax.eval_shape(lambda x: tiled(x, 4), jax.ShapeDtypeStruct(shape, "f4")).shape) == "(n + 3,)"
