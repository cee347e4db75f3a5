"""Cooperative and programmatic launches, tensor maps, and what cwrap finds out about the real GPU."""

import numpy as np
import pytest
from test_reference_on_gpu import assert_close, normal

import cuda_page
from cwrap.toolchain.gpus import present_architectures
from support import MODULES, python, write


def examples(subject):
    if subject.architecture < 90:
        pytest.skip("needs compute capability 9.0")
    return subject.library.load(cuda_page.declaration(), subject.target)


def test_a_chain_of_programmatic_launches_with_a_struct(subject):
    shift, x = examples(subject).shift, normal(300, 1000)
    y = subject.library.to_gpu(x)
    for _ in range(20):
        y = shift(y, 0.5)
    assert_close(subject, y, x + 10)


@pytest.mark.parametrize("n", [0, 1, 257, 1_000_000])
def test_a_cooperative_grid(subject, n):
    x = normal(n)
    assert_close(subject, examples(subject).normalize(subject.library.to_gpu(x)), x / np.linalg.norm(x))


def test_a_cooperative_launch_in_a_graph(with_streams):
    library, normalize = with_streams.library, examples(with_streams).normalize
    x = library.to_gpu(np.ones(10_000, "f4"))
    normalize(x)
    y, replay = library.capture(lambda: normalize(x))
    library.fill(x, -3)
    library.synchronize()
    replay()
    assert_close(with_streams, y, np.full(10_000, -0.01))


@pytest.mark.parametrize("sizes", [{}, {"threads": 32}, {"threads": 128, "shared": 60_000}])
def test_cuda_takes_every_cooperative_grid_that_cwrap_does(with_tensors, sizes):
    out = {"out": with_tensors.library.to_gpu(normal(4))} if with_tensors.target == "cpython" else {}
    with pytest.raises(ValueError, match="a cooperative grid must fit the GPU at once"):
        for halves in range(2, 200):  # of blocks for each SM
            with_tensors.gpu.flagged(halves, **sizes, together=True, **out)
    with_tensors.library.synchronize()
    assert halves > 2


@pytest.mark.parametrize("shape", [(0, 4), (1, 4), (33, 68), (500, 256)])
def test_a_tensor_map(subject, shape):
    a = normal(*shape)
    assert_close(subject, examples(subject).transpose(subject.library.to_gpu(a)), a.T)


def test_the_tensor_map_of_a_slice(on_cpython):
    a, index = normal(70, 80), np.s_[::2, 4:41]
    part = on_cpython.library.part(on_cpython.library.to_gpu(a), index)
    assert_close(on_cpython, examples(on_cpython).transpose(part), a[index].T)


def test_outputs_without_input_arrays(subject, request):
    """In a new process, which has imported only one library."""
    library = request.node.callspec.params["subject"].partition("-")[2]
    printed = python(f"""
        import cwrap, {library}
        y, _ = cwrap.load({str(MODULES / "cuda/gpu.yaml")!r}, target={subject.target!r}).counted(3)
        print(y.__dlpack_device__()[0] == 2, y.tolist(), {library[:3]!r} in type(y).__module__)
    """)
    assert printed == "True [0.0, 1.0, 2.0] True"


def test_load_builds_for_this_gpu_and_a_child_can_still_use_it(on_torch, tmp_path):
    assert on_torch.architecture in present_architectures()
    files = {
        "m.yaml": """
            sources: [k.cu]
            functions: [{name: which, launch: {grid: 1, block: 1}, arguments: [{arg: "int y[1]", output: true}]}]
        """,
        "k.cu": "__global__ void which(int* y) {\n#ifdef __CUDA_ARCH__\n*y = __CUDA_ARCH__ / 10;\n#endif\n}\n",
    }
    code = f"""
        import cwrap, os
        m = cwrap.load({str(write(tmp_path, files))!r})
        if os.fork() == 0:
            import torch
            print(m.which().item(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert python(code, env={"CUDAARCHS": ""}) == str(on_torch.architecture)
