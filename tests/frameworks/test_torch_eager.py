"""An eager call takes a shortcut, which must hide nothing, and lose no check or gradient."""

import threading

import pytest
import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from support import MODULES, assert_no_leak, failing, module_fixture, python

pytestmark = [pytest.mark.oldest_torch, pytest.mark.sanitized]

m = module_fixture("frameworks/training.yaml", target="torch")
BOTH = pytest.mark.parametrize("records", [False, True])


def inputs(records):
    return torch.tensor([1.0, 2.0], requires_grad=records), torch.tensor([3.0, 4.0])


@BOTH
def test_a_dispatch_mode_and_the_profiler_see_the_op(m, records):
    seen = []

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args, kwargs=None):
            seen.append(function.name())
            return function(*args, **kwargs)

    a, b = inputs(records)
    with Watching():
        y = m.product(a, b)
        y.sum().backward() if records else m.scale_into(a, 2, b)
    wanted = {"training::product", "training::product_backward" if records else "training::scale_into"}
    assert wanted <= set(seen)
    with torch.profiler.profile() as profile:
        y = m.product(a, b)
        y.sum().backward() if records else m.scale_into(a, 2, b)
    assert wanted <= {event.name for event in profile.events()}


@BOTH
def test_tracers_record_the_op(m, records):
    a, b = inputs(records)
    assert "training::product" in str(torch.jit.trace(lambda a, b: m.product(a, b), (a, b)).graph)
    for pre_dispatch in (False, True):
        graph = make_fx(lambda a, b: m.product(a, b), pre_dispatch=pre_dispatch)(a, b)
        assert "training.product.default" in graph.code
        x = a.detach().requires_grad_()
        assert torch.autograd.grad(graph(x, b).sum(), x)[0].tolist() == [3, 4]


def test_what_a_function_mode_or_a_subclass_adds_is_differentiated(m):
    def doubling(function, args, kwargs):
        result = function(*args, **kwargs or {})
        return 2 * result if function is torch.ops.training.product.default else result

    class Mode(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            return doubling(function, args, kwargs)

    class Subclass(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            with torch._C.DisableTorchFunctionSubclass():
                return doubling(function, args, kwargs)

    a, b = inputs(True)
    with Mode():
        y = m.product(a, b)
    for result in (y, m.product(a, b.as_subclass(Subclass))):
        assert torch.autograd.grad(result.sum(), a)[0].tolist() == [6, 8]


def test_no_derivative_is_lost_in_a_tangent_or_a_wrapper(m):
    a, b = inputs(True)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        m.product(forward_ad.make_dual(b, b), b)
    escaped = []
    torch.func.grad(lambda x: escaped.append(a * 1) or x.sum())(b)
    assert torch.autograd.grad(m.product(escaped[0], b).sum(), a)[0].tolist() == [3, 4]
    (first,) = torch.autograd.grad(m.centre(a, a).sum(), a, create_graph=True)
    with pytest.raises(NotImplementedError, match="centre_backward.. cannot be differentiated"):
        first.sum().backward()


def test_a_write_is_noticed_by_autograd(m):
    a, b = inputs(True)
    y = m.product(a, b)
    with pytest.raises(NotImplementedError, match="no argument may require grad"):
        m.scale_into(a, 2, b)
    m.scale_into(torch.ones(2), 2, b)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()
    with torch.inference_mode():
        out = torch.zeros(2)
        m.scale_into(a, 2, out)
    assert out.tolist() == [2, 4]


def test_a_failure_leaves_autograd_on_and_leaks_nothing(m):
    a, b = inputs(True)
    longer = torch.ones(3)
    with pytest.raises(ValueError, match=r"b has shape \(3,\)"):
        m.product(a, longer)
    assert (a * 2).requires_grad
    assert_no_leak(failing(m.product, ValueError, b, longer), b, longer, times=2000)
    assert_no_leak(lambda: torch.autograd.grad(m.product(a, b), a, b), a, b, times=2000)


def test_threads_do_not_share_the_guard(m):
    a, b = inputs(True)
    large, are_recorded = torch.ones(100_000), []

    def work():
        are_recorded.append(all(m.product(large, large) is not None and (a * b).requires_grad for _ in range(200)))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert are_recorded == [True] * 4


@pytest.mark.parametrize(
    "missing",
    ["_C._dispatch_call_boxed", "_C._after_ADInplaceOrView_keyset, torch.library.Library._register_effectful_op"],
    ids=["the shortcut's", "the kernels'"],
)
def test_without_a_private_name(m, missing):
    said = python(f"""
        import cwrap, torch
        del torch.{missing}
        m = cwrap.load({str(MODULES / "frameworks/training.yaml")!r}, target="torch")
        x, w, out = torch.tensor([1.0, 3.0]), torch.ones(2, requires_grad=True), torch.zeros(2)
        m.scale_into(x, 2, out)
        print(torch.autograd.grad(m.centre(x, w).sum(), w)[0].tolist(), m.last_computed().item(), out._version)
        print(torch.compile(lambda: m.draw(x) - m.draw(x), backend="aot_eager")().tolist())
        ops, forward_ad = torch.ops.training, torch.autograd.forward_ad
        ops.scale_into(x, 2, out)
        print(out._version)
        def twice(): torch.autograd.grad(torch.autograd.grad(m.square(w).sum(), w, create_graph=True)[0].sum() + w.sum(), w)
        def forwards():
            with forward_ad.dual_level(): ops.square(forward_ad.make_dual(x, x))
        for refused in (lambda: ops.scale_into(w, 2, out), lambda: m.mix([w], [1]).sum().backward(), twice, forwards):
            try: refused()
            except NotImplementedError: print("refused")
        try: print(torch.compile(lambda: ops.draw(x) - ops.draw(x), backend="aot_eager")().tolist() == [-1, -1])
        except RuntimeError as error: print("has an effect" in str(error))
        try: print(torch.func.grad(lambda x: m.square(x).sum())(x).tolist() == [2, 6])
        except RuntimeError as error: print("functorch" in str(error))
    """)
    assert said.split("\n") == ["[-1.0, 1.0] 2 1", "[-1.0, -1.0]", "2", *["refused"] * 4, "True", "True"]
