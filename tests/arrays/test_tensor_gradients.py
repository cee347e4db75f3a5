"""A `cpython` call records no gradient, so one that returns or writes a tensor refuses an input that needs one."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.autograd import forward_ad

from looping import looped
from support import assert_no_leak, failing, module_fixture

arrays = module_fixture("arrays/arrays.yaml")
lists = module_fixture("arrays/lists.yaml")


@pytest.fixture
def m(arrays, lists):
    return SimpleNamespace(arrays=arrays, lists=lists, loops=looped())


def zeros():
    return torch.zeros(2, dtype=torch.float64)


def written(function):
    """A call that gives the tensor which `function` writes."""

    def call(m, w):
        y = zeros()
        function(m, w, y)
        return y

    return call


# Each has the parameter that gets w, which is [3, 4], and the right result.
CALLS = {
    "an output": ("x", lambda m, w: m.arrays.aliased(w), [3, 4]),
    "any rank": ("x", lambda m, w: m.arrays.duplicate(x=w), [3, 4]),
    "a returned copy": ("a", lambda m, w: m.arrays.incremented(w[None])[0], [4, 6]),
    "convert": ("x", lambda m, w: m.arrays.cast(w.float(), zeros()[:1]), [3, 4]),
    "out": ("x", written(lambda m, w, y: m.arrays.aliased(w, out=y)), [3, 4]),
    "rows of numbers": ("b", lambda m, w: m.loops.blend(zeros(), [[w[0], 0]])[0], [2.25, 0]),
    "a loop": ("b", lambda m, w: m.loops.blend(zeros(), w), [2.25, 3]),
    "a number in a loop": ("a", lambda m, w: m.loops.blend(w[1], zeros()), [1, 1]),
    "a loop that writes": ("a", written(lambda m, w, y: m.loops.add_to(w[0], y)), [3, 6]),
    "a list": ("x", lambda m, w: m.lists.total([zeros(), w]), [3, 4]),
    "a list beside one that is written": ("g", written(lambda m, w, y: m.lists.step([y], [w], 1)), [-3, -4]),
    "a number": ("rate", written(lambda m, w, y: m.lists.step([y], [zeros() + 1], w[0])), [-3, -3]),
}


@pytest.mark.filterwarnings("ignore:Converting a tensor")
@pytest.mark.parametrize("name", CALLS)
def test_a_derivative_is_never_lost(m, name):
    parameter, call, expected = CALLS[name]
    w = torch.nn.Parameter(torch.tensor([3.0, 4.0], dtype=torch.float64))
    for given in (w, w * 1):
        with pytest.raises(ValueError, match=rf"\(\): {parameter} (holds a tensor that )?requires grad.*detach\(\)"):
            call(m, given)
    with forward_ad.dual_level(), torch.no_grad():
        with pytest.raises(ValueError, match=rf"\(\): {parameter} .*forward-mode tangent"):
            call(m, forward_ad.make_dual(w.detach(), zeros()))
        assert call(m, w.detach()).tolist() == expected
    with torch.no_grad():
        assert call(m, w).tolist() == expected


def test_a_refused_call_writes_nothing_and_leaks_nothing(m):
    w, y = zeros().add(1).requires_grad_(), zeros()
    assert_no_leak(failing(m.lists.step, ValueError, [y], [w], 1), w, y, times=500)
    assert (y.tolist(), y._version) == ([0, 0], 0)


def test_a_written_tensor_has_no_tangent(m):
    with forward_ad.dual_level(), pytest.raises(ValueError, match="p.* has a forward-mode tangent"):
        m.lists.step([zeros(), forward_ad.make_dual(zeros(), zeros())], [zeros(), zeros()], 1)


def test_a_tangent_is_found_without_pytorchs_private_name(m, monkeypatch):
    unpack = forward_ad.unpack_dual
    with forward_ad.dual_level() as level, monkeypatch.context() as patch:
        dual = forward_ad.make_dual(zeros(), zeros())
        patch.delattr(forward_ad, "_current_level")
        patch.setattr(forward_ad, "unpack_dual", lambda tensor: unpack(tensor, level=level))
        with pytest.raises(ValueError, match="tangent"):
            m.arrays.duplicate(dual)


def test_a_result_that_is_no_tensor_claims_no_gradient(m):
    w = zeros().add(1).requires_grad_()
    assert m.loops.strided_sum(w) == 3
    assert type(m.loops.blend(np.zeros(2), w)) is np.ndarray


def test_a_call_inside_an_autograd_function(m):
    class Copy(torch.autograd.Function):
        forward = backward = staticmethod(lambda ctx, x: m.arrays.duplicate(x.contiguous()))

    w = zeros().requires_grad_()
    assert torch.autograd.grad((3 * Copy.apply(w)).sum(), w)[0].tolist() == [3, 3]


def test_a_list_that_holds_itself(m):
    endless = []
    endless += [endless, endless]
    with pytest.raises(TypeError, match="rate|no overload"):
        m.lists.step_any_rank([zeros()], [zeros()], endless)
