"""The torch and jax targets on a GPU, over the stand-in."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from jax.sharding import NamedSharding, PartitionSpec
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

import references
import stand_in
from stand_in import TORCH_STREAM, XLA_STREAM, outline, records
from stand_in.arrays import handler_traits, host, jax_lowering_for_cuda, tensor
from stand_in.fixtures import assert_refused, libraries, needs_nvcc, stand_in_fixture, tidy_runtime  # noqa: F401
from support import KERNELS, MODULES, python

pytestmark = needs_nvcc
ops = stand_in_fixture(MODULES / "cuda/gpu.yaml", "torch")
torch_kernels = stand_in_fixture(KERNELS, "torch")
handlers = stand_in_fixture(MODULES / "cuda/gpu.yaml", "jax")
jax_kernels = stand_in_fixture(KERNELS, "jax")
X = np.arange(40, dtype="f4")
ROWS, WEIGHTS = np.random.default_rng(0).normal(size=(2, 8, 5)).astype("f4")


def test_an_op_runs_on_the_tensors_device_and_the_current_stream(ops):
    y = ops.with_workspace(2, tensor(X, 1))
    work = [("memset", 1, TORCH_STREAM + 1)] * 2 + [("add_scaled<float>", 1, TORCH_STREAM + 1)] * 2
    assert outline() == [("set_device", 1, None), *work, ("set_device", 0, None)]
    assert y.device == torch.device("cuda", 1)
    assert np.array_equal(host(y), 2 * X)
    assert (ops.where(y).item(), ops.where().item()) == (1000 + TORCH_STREAM + 1, TORCH_STREAM)


def test_one_op_serves_both_devices(ops):
    op = torch.ops.gpu_stand_in.scale.default
    assert np.array_equal(op(2, torch.from_numpy(X)), 2 * X)
    assert records() == []
    assert np.array_equal(host(op(2, tensor(X.astype("f8")))), 2 * X)
    assert (records()[-1].what, torch.ops.gpu_stand_in.scale.overloads()) == ("add_scaled<double>", ["default"])


def test_an_op_writes_converts_and_copies(ops):
    y = tensor(X.copy())
    ops.saxpy(2, tensor(X), y)
    assert (y._version, host(y).tolist()) == (1, (3 * X).tolist())
    result = ops.converting(tensor(X.astype("i2").reshape(5, 8)), tensor(X.reshape(5, 8)))
    assert np.array_equal(host(result).ravel(), 2 * X)
    assert np.array_equal(host(ops.private_copy(tensor(X), y)), 4 * X)
    assert np.array_equal(host(y), 3 * X)
    assert ops.with_host_array(torch.tensor([4, 5], dtype=torch.int32), tensor(X[:2])).tolist() == [5]
    assert not host(ops.zeros(2, 1, 3)).any()


def test_an_op_checks_the_device_of_each_tensor(ops, torch_kernels):
    x, on_cpu = tensor(X, 1), torch.ones(40)
    assert_refused(ValueError, "y is on cuda:0, but x is on cuda:1", ops.saxpy, 2, x, tensor(X.copy()))
    assert_refused(ValueError, "y must be on a GPU, got an array on the CPU", ops.saxpy, 2, x, on_cpu)
    assert_refused(ValueError, "x must be on a GPU, got an array on the CPU", ops.saxpy, 2, on_cpu, on_cpu.clone())
    assert_refused(ValueError, "y must be on the CPU, got an array on cuda:1", torch_kernels.axpy, 2, on_cpu, x)
    assert_refused(ValueError, "q must be on the CPU, got an array on cuda:1", torch_kernels.attention, x, x, x)
    assert_refused(TypeError, "x must be an array of float32 on a GPU, got list", ops.converting, [[1.0]], x)
    assert_refused(ValueError, "block.x must be from 1 to 1024, got 0", ops.sized, bx=0)


def test_fake_kernels_give_each_result_its_device(ops):
    with FakeTensorMode():
        x = torch.empty(4, device="cuda:1")
        assert ops.scale(2, x).device == x.device
        assert ops.zeros(1, 2, 3).device.type == "cuda"
        assert [result.device.type for result in ops.hidden_launcher(x)] == ["cpu", "cpu"]
        assert ops.with_host_array(torch.empty(4, dtype=torch.int32), x).device.type == "cpu"
        assert_refused(ValueError, "y must be on a GPU", ops.saxpy, 2, x, torch.empty(4))
        assert_refused(
            ValueError, "y is on cuda:0, but x is on cuda:1", ops.saxpy, 2, x, torch.empty(4, device="cuda:0")
        )
    assert ops.with_workspace(2, torch.empty(4, device="meta")).device.type == "meta"


def test_an_op_takes_the_backward_of_its_own_device(torch_kernels):
    y = torch_kernels.softmax(tensor(ROWS).requires_grad_())
    gradient = y.grad_fn.apply(tensor(WEIGHTS))[-1]  # autograd's engine would need a PyTorch with CUDA
    assert [record.what for record in records()] == ["softmax_kernel<float>", "softmax_backward_kernel<float>"]
    np.testing.assert_allclose(host(gradient), references.softmax_gradient(ROWS, WEIGHTS), atol=1e-6)


def test_vmap_of_an_op_is_one_call(torch_kernels):
    with FakeTensorMode():
        graph = make_fx(torch.vmap(torch_kernels.softmax))(torch.empty(3, 4, device="cuda"))
    calls = [node.meta["val"] for node in graph.graph.nodes if "softmax" in str(node.target)]
    assert [(call.shape, call.device.type) for call in calls] == [((3, 4), "cuda")]


def on_gpu(function, *arguments):
    with jax_lowering_for_cuda():
        return jax.block_until_ready(jax.jit(function)(*arguments))


def test_a_handler_runs_on_xlas_stream_with_its_workspace_as_a_result(handlers):
    def function(x):
        return handlers.with_workspace(2, x)

    assert np.array_equal(on_gpu(function, X), 2 * X)
    assert outline() == [("memset", 0, XLA_STREAM)] * 2 + [("add_scaled<float>", 0, XLA_STREAM)] * 2
    assert "(tensor<40xf32>, tensor<160xui8>)" in jax.jit(function).lower(X).as_text()


def test_a_handler_writes_converts_and_copies(handlers):
    assert np.array_equal(on_gpu(lambda x, y: handlers.saxpy(2, x, y), X, X), 3 * X)
    assert np.array_equal(on_gpu(handlers.converting, X.astype("i2").reshape(5, 8), X.reshape(5, 8)).ravel(), 2 * X)
    assert np.array_equal(on_gpu(handlers.private_copy, X, X), 2 * X)
    assert {step[1:] for step in outline()} == {(0, XLA_STREAM)}
    assert on_gpu(handlers.where, X) == XLA_STREAM
    assert outline() == [("memcpy", 0, XLA_STREAM)]
    with pytest.raises(Exception, match="block.x must be from 1 to 1024, got 0"):
        on_gpu(lambda: handlers.at_most_64(0))


def test_the_platform_chooses_the_handler(jax_kernels):
    traced = jax.jit(jax.grad(lambda x: jax_kernels.softmax(x)[0, 0])).trace(ROWS)
    for platform, suffix in (("cpu", "float32"), ("cuda", "cuda_float32")):
        text = traced.lower(lowering_platforms=(platform,)).as_text()
        called = [line.split("@")[1].split("(")[0] for line in text.splitlines() if "custom_call @kernels" in line]
        assert called == [f"kernels_stand_in.softmax_{suffix}", f"kernels_stand_in.softmax_backward_{suffix}"]


def test_gradients_vmap_and_sharding_of_a_handler(jax_kernels):
    gradient = on_gpu(jax.vmap(jax.grad(lambda x, w: jax_kernels.softmax(x) @ w)), ROWS, WEIGHTS)
    np.testing.assert_allclose(gradient, references.softmax_gradient(ROWS, WEIGHTS), atol=1e-6)
    assert [record.arguments[0] for record in records()] == [8, 8]
    mesh = jax.make_mesh((4,), ("rows",), axis_types=(jax.sharding.AxisType.Auto,))
    sharded = jax.device_put(ROWS, NamedSharding(mesh, PartitionSpec("rows")))
    np.testing.assert_allclose(on_gpu(jax_kernels.softmax, sharded), references.softmax(ROWS), atol=1e-6)
    assert [record.arguments[0] for record in records()] == [2] * 4


def test_a_jax_array_on_the_cpu_is_not_moved(handlers):
    message = r"x must be on a GPU: pass jax.device_put\(x, jax.devices\('cuda'\)\[0\]\)"
    assert_refused(ValueError, message, handlers.with_workspace, 2, jnp.ones(3))


def test_a_function_on_the_platform_that_it_lacks_says_what_to_do(jax_kernels):
    """First as a CPU function would be met on a GPU."""
    with pytest.raises(
        Exception, match=r"runs only on the CPU was compiled for a GPU: pass jax.device_put\(x, jax.dev"
    ):
        on_gpu(jax_kernels.gemm, ROWS, ROWS.T)
    said = python(f"""
        import cwrap, jax, numpy as np
        kernels = cwrap.load({str(stand_in.folder() / "kernels_stand_in.yaml")!r}, target="jax")
        try: kernels.swap_pairs(np.ones((1, 2, 1), "f4")).block_until_ready()
        except ValueError as error: print(error)
        jax.default_backend = lambda: "gpu"
        print(kernels.gemm(np.ones((1, 2), "f4"), np.ones((2, 1), "f4")))
    """)
    assert "runs only on a GPU was compiled for the CPU" in said
    assert said.endswith("[[2.]]")


def test_an_op_with_a_traced_number(ops):
    x, a = tensor(X.astype("f8"), 1), tensor(np.array(3.0), 1)
    assert np.array_equal(host(ops.scaled_by(x, a)), 3 * X)
    assert np.array_equal(ops.scaled_by(torch.from_numpy(X).double(), 2), 2 * X)
    assert_refused(ValueError, "a must be on a GPU", ops.scaled_by, x, torch.tensor(1.0, dtype=torch.float64))
    with FakeTensorMode():
        graph = make_fx(lambda x: ops.scaled_by(x, 2))(torch.empty(4, dtype=torch.float64, device="cuda:1"))
    assert {node.meta["val"].device for node in graph.graph.nodes if "val" in node.meta} == {x.device}
    skipped = torch.ops.gpu_stand_in.scaled_by_backward(x, a, 1)
    assert (skipped.shape, skipped.device) == ((0,), x.device)


def test_an_op_with_lists(ops):
    y = [tensor(X[:3].copy()), tensor(X.copy())]
    ops.add_each([tensor(X[:3].astype("i2")), tensor(X)], y)
    assert [(host(array).tolist(), array._version) for array in y] == [((2 * X[:n]).tolist(), 1) for n in (3, 40)]
    assert outline()[-2:] == [("add_scaled<float>", 0, TORCH_STREAM)] * 2
    assert_refused(ValueError, r"y\[0\] must be on a GPU", ops.add_each, [tensor(X)], [torch.ones(40)])


def test_a_handler_with_a_traced_number_or_lists(handlers):
    with jax.enable_x64():
        x = X.astype("f8")
        assert np.array_equal(on_gpu(handlers.scaled_by, x, np.float32(3)), 3 * x)
        assert np.array_equal(on_gpu(handlers.scaled_by, x), 0.1 * x)
        assert on_gpu(jax.grad(lambda x: handlers.scaled_by(x, 3).sum()), x).tolist() == [3] * 40
    result = on_gpu(handlers.add_each, [X[:3].astype("i2"), X], [X[:3], X])
    assert [item.tolist() for item in result] == [(2 * X[:n]).tolist() for n in (3, 40)]
    assert {step[1:] for step in outline()} == {(0, XLA_STREAM)}


def test_an_op_that_a_graph_cannot_replay_is_tagged(ops):
    def is_unsafe(name):
        return torch.Tag.cudagraph_unsafe in getattr(torch.ops.gpu_stand_in, name).default.tags

    assert all(
        map(is_unsafe, ["on_default_stream", "without_a_stream", "add_each", "hidden_launcher", "with_host_array"])
    )
    assert not any(map(is_unsafe, ["saxpy", "with_workspace", "zeros"]))
    assert [is_unsafe(name) for name in ("replayed", "never_replayed")] == [False, True]


def test_only_graph_true_lets_a_handler_into_a_command_buffer(handlers):
    marked = {name.partition(".")[2] for name, traits in handler_traits.items() if traits}
    assert marked == {"replayed", "replayed_if"}
    with stand_in.captured(XLA_STREAM):
        on_gpu(lambda x: handlers.replayed(2, x), X)
    assert [record.what for record in records()] == ["memset"] * 2 + ["add_scaled<float>"] * 2


def test_a_captured_handler_never_leaves_its_graph_empty(handlers):
    assert np.array_equal(on_gpu(lambda x: handlers.replayed_if(x, True), X), 2 * X)
    on_gpu(lambda x: handlers.replayed_if(x, False), X)
    with stand_in.captured(XLA_STREAM):
        on_gpu(lambda x: handlers.replayed_if(x, False), X)
    assert [record.what for record in records()] == ["doubled<float>", "empty_node"]


def test_a_call_without_arrays_allocates_through_its_framework(ops, handlers):
    y, _ = ops.counted(3)
    assert (y.device.type, host(y).tolist(), outline()[-1]) == ("cuda", [0, 1, 2], ("count_up", 0, TORCH_STREAM))
    assert on_gpu(lambda: handlers.counted(3))[0].tolist() == [0, 1, 2]
