"""The reference modules: built by setup.py, with current wrappers in generated/."""

import gc
import importlib.util
import shutil
import sys

import numpy as np
import pytest

from support import KERNELS, ROOT, assert_no_leak, command, failing, run


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("csrc", "declarations", "tools"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    printed = run(sys.executable, "setup.py", "build_ext", "--inplace", cwd=folder).stderr
    assert [line for line in printed.splitlines() if "warning:" in line and "without its CUDA parts" not in line] == []
    return folder


@pytest.fixture(scope="module")
def tensor(checkout):
    spec = importlib.util.spec_from_file_location("tensor", next(checkout.glob("tensor.*.so")))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def make(tensor):
    def make(*shape):
        made, values = tensor.Tensor(shape), np.arange(float(np.prod(shape))).reshape(shape)
        np.asarray(made)[...] = values
        return made, values

    return make


def test_the_committed_wrappers_are_current():
    for target in ("cpython", "jax", "torch"):
        command("generate", KERNELS, "--target", target, "-o", ROOT / "generated", "--check")
    command("generate", ROOT / "declarations/tensor.cwrap", "--target", "pybind11", "-o", ROOT / "generated", "--check")


def test_setup_writes_the_same_wrappers(checkout):
    made, committed = (
        {file.name: file.read_text() for file in (root / "generated").iterdir()} for root in (checkout, ROOT)
    )
    assert len(made) == 5
    assert made.items() <= committed.items()
    assert "#line" not in "".join(made.values())
    assert [path.name for path in sorted(checkout.glob("*.pyi"))] == ["kernels.pyi", "tensor.pyi"]


def test_t_(make):
    t, values = make(2, 3)
    assert t.t_() is t
    assert np.array_equal(t, values.T)
    assert not t.is_contiguous()
    with pytest.raises(ValueError, match=r"^t_\(\) expects a 2D tensor, but self is 3D$"):
        make(2, 3, 4)[0].t_()


def test_transpose_rewrites_negative_dimensions(make):
    t, values = make(2, 3, 4)
    assert np.array_equal(t.transpose(-1, dim1=0), values.swapaxes(-1, 0))
    with pytest.raises(IndexError, match="dimension -4 is out of range"):
        t.transpose(0, -4)


def test_views_share_and_outlive_their_source(make):
    t, values = make(4, 3)
    view = t.narrow(0, 1, 2).mul_(10)
    values[1:3] *= 10
    assert np.array_equal(t, values)
    del t
    gc.collect()
    assert (view.sum(), view.dim(), view.size(-1), view.numel()) == (values[1:3].sum(), 2, 3, 6)


def test_add_clone_and_fill(make):
    t, values = make(2, 2)
    assert np.array_equal(t.add(t.clone().t_(), alpha=2), values + 2 * values.T)
    assert np.array_equal(t.clone().fill_(5).add(t), values + 5)


def test_what_is_not_a_tensor(tensor, make):
    t, _ = make(2)
    for other in (None, np.ones(2)):
        with pytest.raises(TypeError, match=r"add\(\): other must be Tensor"):
            t.add(other)
    with pytest.raises(TypeError):
        tensor.Tensor.sum(1)
    with pytest.raises(ValueError, match="never initialised"):
        tensor.Tensor.__new__(tensor.Tensor).sum()


def test_tensors_are_freed(make):
    t, _ = make(30, 30)
    assert_no_leak(t.clone, t)
    assert_no_leak(failing(t.transpose, IndexError, 0, 5), t)
