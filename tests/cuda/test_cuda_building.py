"""Finding nvcc, building with it and without, and the faults of declarations for a GPU."""

import importlib.util
import os
import re
import shutil
import sys
import warnings

import numpy as np
import pytest

import cwrap
from cwrap.testing import build
from cwrap.toolchain.cuda import Toolkit
from cwrap.toolchain.environment import nvcc_command
from cwrap.workflow import building
from cwrap.workflow.generation import Generation
from stand_in.fixtures import needs_nvcc
from support import KERNELS, command, faults, generated, python, run, write

KERNEL = "__global__ void fill(int n, float* y) { y[threadIdx.x] = n; }\n"
OPTIONAL = {
    "m.yaml": """
        headers: [cpu.h, gpu.h, cublas_v2.h]
        sources: [k.cu]
        libraries: [cublas]
        cuda: {optional: true}
        functions:
          - name: fill
            arguments: [int n, "float y[n]"]
            options: [{cname: fill_on_cpu}, {launch: {grid: 1, block: n}}]
          - {name: wait, cname: cudaDeviceSynchronize, return: cudaError_t}
    """,
    "cpu.h": "static inline void fill_on_cpu(int n, float* y) { y[0] = n; }",
    "gpu.h": "#include <cuda_runtime.h>",
    "k.cu": KERNEL,
}
NO_NVCC = {"CUDACXX": "no-such-nvcc"}


def launching(folder, kernel=KERNEL, keys="", arguments='int n, "float y[n]"'):
    text = f"{keys}\nsources: [k.cu]\nfunctions:\n  - {{name: fill, launch: {{grid: 1, block: n}}, arguments: [{arguments}]}}"
    return write(folder, {"m.yaml": text, "k.cu": kernel})


def logging_nvcc(folder):
    """An nvcc that also writes down its command lines."""
    script = write(folder, {"bin/nvcc": f'#!/bin/sh\necho "$@" >> {folder}/log\nexec {nvcc_command()[0]} "$@"\n'})
    script.chmod(0o755)
    return lambda: [line for line in (folder / "log").read_text().splitlines() if "--dryrun" not in line]


@pytest.mark.parametrize("target", ["cpython", "torch", "jax"])
def test_without_nvcc_an_optional_module_has_its_cpu_parts(tmp_path, target):
    result = command("build", write(tmp_path, OPTIONAL), "--target", target, "-o", tmp_path, env=NO_NVCC)
    assert "is built without its CUDA parts" in result.stderr
    name = "m" if target == "cpython" else f"m_{target}"
    ones = "__import__('torch').ones(3)" if target == "torch" else "__import__('numpy').ones(3, 'f4')"
    code = f"import {name} as m; y = {ones}; new = m.fill(y); print(float((y if new is None else new)[0]), hasattr(m, 'wait'))"
    assert python(code, cwd=tmp_path) == "3.0 False"


def test_without_nvcc_another_module_is_an_error(tmp_path):
    result = command("build", launching(tmp_path), "-o", tmp_path / "out", env=NO_NVCC, check=False)
    assert "needs CUDA, but 'no-such-nvcc', which CUDACXX names, was not found" in result.stderr
    assert "cwrap-codegen[cuda]" in result.stderr
    assert not (tmp_path / "out").exists()


@needs_nvcc
def test_a_module_needs_no_driver_until_it_is_called(tmp_path):
    text = "functions:\n  - {name: wait, cname: cudaDeviceSynchronize, return: cudaError_t}"
    command("build", write(tmp_path, {"m.yaml": text}), "-o", tmp_path, "--abi3")
    assert "cuda" not in run("ldd", tmp_path / "m.abi3.so").stdout
    assert " cuda" not in run("nm", "-D", tmp_path / "m.abi3.so").stdout
    said = run(sys.executable, "-c", "import m; m.wait()", cwd=tmp_path, env={"CUDA_VISIBLE_DEVICES": ""}, check=False)
    assert "RuntimeError: wait(): CUDA error" in said.stderr
    assert "no NVIDIA driver" in said.stderr or "no CUDA-capable device" in said.stderr


@needs_nvcc
def test_nvcc_gets_its_flags_and_runs_only_for_a_change(tmp_path):
    text = r'"a\nb$x,\"`c`\\"'  # nvcc's own parser and its shell would each change this
    keys = f"defines: ['PAIR=1,2', 'TEXT={text}']\ncompile_args: [-D, 'SAME={text}']\ninclude_dirs: ['a,b']\n"
    keys += "cuda: {archs: [80, 90], args: [--use_fast_math]}"
    checks = f"static_assert(sizeof TEXT == sizeof {text} && sizeof SAME == sizeof TEXT && TEXT[1] == 10);"
    path = launching(tmp_path, f'#include "inner.cuh"\nint pair[] = {{PAIR}};\n{checks}\n{KERNEL}', keys)
    write(tmp_path, {"a,b/inner.cuh": ""})
    runs, env = logging_nvcc(tmp_path), {"CUDA_HOME": str(tmp_path), "CUDAARCHS": ""}
    for _ in range(2):
        command("build", path, "-o", tmp_path / "out", env=env)
    (line,) = runs()
    codes = [word.partition("code=")[2].partition("code=")[2] for word in line.split() if word.startswith("-gencode")]
    assert (codes, "--use_fast_math" in line) == (["sm_80", "sm_90", "compute_90"], True)
    write(tmp_path, {"a,b/inner.cuh": "#error changed"})
    assert "#error changed" in command("build", path, "-o", tmp_path / "out", env=env, check=False).stderr


# NVIDIA's management library, on a machine with the GPUs that GPUS lists. A 0 is one that may not be used.
NVML = """
    #include <stdio.h>
    #include <stdlib.h>
    static int gpus[3];
    int nvmlInit_v2(void) { return fputs("[NVML]", stdout) < 0; }
    int nvmlShutdown(void) { return 0; }
    int nvmlDeviceGetCount_v2(int* count) { *count = sscanf(getenv("GPUS"), "%d %d %d", gpus, gpus + 1, gpus + 2); return 0; }
    int nvmlDeviceGetHandleByIndex_v2(unsigned index, int** gpu) { *gpu = gpus + index; return **gpu ? 0 : 4; }
    int nvmlDeviceGetCudaComputeCapability(int* gpu, int* major, int* minor) { *major = *gpu / 10; *minor = *gpu % 10; return 0; }
"""


@needs_nvcc
def test_load_builds_for_the_gpus_that_are_present(tmp_path):
    path, runs = launching(tmp_path), logging_nvcc(tmp_path)
    run("cc", "-shared", "-fPIC", write(tmp_path, {"nvml.c": NVML}), "-o", tmp_path / "libnvidia-ml.so.1")
    (tmp_path / "log").touch()

    def load(gpus, path=path, archs=""):
        """Returns whether it looked for GPUs, and the machine code that it built."""
        before = len(runs())
        env = {"CUDA_HOME": str(tmp_path), "CUDAARCHS": archs, "LD_LIBRARY_PATH": str(tmp_path), "GPUS": gpus}
        printed = python(f"import cwrap; cwrap.load({str(path)!r})", env=env)
        return "[NVML]" in printed, re.findall(r"code=sm_(\d+)", " ".join(runs()[before:]))

    assert load("89 0 61") == (True, ["89"])
    assert load("90 80 90") == (True, ["80", "90"])
    assert load("89 0 61") == (True, [])
    (tmp_path / "named").mkdir()
    assert load("89", launching(tmp_path / "named"), archs="75") == (False, ["75"])
    assert load("89", write(tmp_path, {"plain.yaml": "functions: []"})) == (False, [])
    assert [Toolkit.find().architectures_for(present) for present in ([90, 990], [61])] == [(), ()]


def test_overloads_that_no_array_chooses_between(tmp_path):
    text = """
        functions:
          - {name: f, arguments: [int n, {arg: "float y[n]", output: true}], options: [{}, {device: cuda}]}
    """
    with pytest.warns(UserWarning, match="no array chooses the device: give this one its own `python_name`"):
        generated(tmp_path, text, target="torch")
    with warnings.catch_warnings(action="error"):
        generated(tmp_path, text, target="jax")


@pytest.mark.skipif(not importlib.util.find_spec("nvidia"), reason="needs the extra cuda")
def test_nvidias_wheels_are_the_last_place_to_look(tmp_path):
    for tool in ("gcc", "g++", "c++", "cc", "as", "ld", "nm", "sh", "rm"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    command(
        "build", launching(tmp_path), "-o", tmp_path, env={"PATH": str(tmp_path), "CUDA_HOME": "", "CC": "", "CXX": ""}
    )
    assert python("import m; print(m.fill.__name__)", cwd=tmp_path) == "fill"


@needs_nvcc
@pytest.mark.parametrize(
    ("keys", "arguments", "expected"),
    [
        (
            "cuda: {archs: [35]}",
            'int n, "float y[n]"',
            "m.yaml:1:16: error: this nvcc cannot build for the architecture 35",
        ),
        ("", 'int n, "double y[n]"', "m.yaml:3:66: error: this is a `double *`, but argument 2 of fill is `float *`"),
        ("", 'int n, "const float y[n]"', "this is a `const float *`"),
        ("", 'int n, "float y[n]", int extra', "fill does not have the 3 parameters that are declared"),
    ],
)
def test_what_only_nvcc_can_find(tmp_path, keys, arguments, expected):
    path = launching(tmp_path, keys=keys, arguments=arguments)
    env = {"CUDAARCHS": ""} if keys else {}
    assert expected in command("build", path, "-o", tmp_path / "out", env=env, check=False).stderr.replace(
        f"{tmp_path}/", ""
    )


@needs_nvcc
def test_a_template_that_the_declared_types_do_not_choose(tmp_path):
    path = launching(
        tmp_path, "template <class T> __global__ void fill(int n, T* y) {}", arguments='long n, "float y[n]"'
    )
    assert "as in `cname: fill<real>`" in command("build", path, "-o", tmp_path / "out", check=False).stderr


def test_each_source_gets_the_launchers_of_its_own_kernels(tmp_path):
    files = {
        "m.yaml": """
            headers: [sizes.h, third.cuh]
            sources: [a.cu, b.cu]
            defaults: {launch: {grid: 1, block: THREAD_COUNT}, release_gil: true}
            functions: [{name: first}, {name: second}, {name: third}]
        """,
        "sizes.h": "#define THREAD_COUNT 32",
        "third.cuh": "static __global__ void third() {}",
        "a.cu": "__global__ void second();\nstatic __global__ void first() {}",
        "b.cu": '#include "sizes.h"\n__global__ void second() {}',
    }
    texts = {path.name: path.read_text() for path in cwrap.generate(write(tmp_path, files), tmp_path / "out")}
    includes = {
        name: [line.split()[1] for line in text.splitlines() if '#include "' in line] for name, text in texts.items()
    }
    assert includes == {
        "m.cpp": ['"cwrap/cuda/python/overloads.h"', '"cwrap/cuda/python/call.h"', '"sizes.h"'],
        "m.pyi": [],
        "m.launch.cu": ['"a.cu"', '"sizes.h"'],
        "m.launch2.cu": ['"b.cu"'],
        "m.launch3.cu": ['"sizes.h"', '"third.cuh"'],
    }


def test_a_namespace_or_a_macro_tells_which_source_has_a_kernel(tmp_path):
    stamp = "#define MAKE(op, T) __global__ void op##_##T() {}\n"
    files = {
        "m.yaml": "sources: [a.cu, b.cu]\nfunctions: [{name: f, cname: NAME, launch: {grid: 1, block: 1}}]",
        "a.cu": stamp + "MAKE(negate, float)\nnamespace v1 { __global__ void kernel() {} }",
        "b.cu": stamp + "MAKE(abs, float)\nnamespace v2 { __global__ void kernel() {} }",
    }
    text = write(tmp_path, files).read_text()
    assert "both a.cu and b.cu define 'kernel'" in faults(tmp_path, text.replace("NAME", "kernel"))
    for name in ("'v2::kernel'", "abs_float"):
        generated(tmp_path, text.replace("NAME", name))
        assert '#include "b.cu"' in (tmp_path / "out/m.launch.cu").read_text()


@needs_nvcc
def test_one_header_without_a_guard_serves_c_and_cuda(tmp_path):
    files = {
        "m.yaml": """
            headers: [ops.h]
            sources: [c.c, g.cu]
            functions: [{name: f, return: int, arguments: ["float y[1]"], options: [{cname: on_cpu}, {cname: on_gpu, device: cuda}]}]
        """,
        "ops.h": "int on_cpu(float* y);\nint on_gpu(float* y);",
        "c.c": '#include "ops.h"\nint on_cpu(float* y) { return *y; }',
        "g.cu": '#include "ops.h"\nint on_gpu(float*) { return 0; }',
    }
    assert cwrap.load(write(tmp_path, files)).f(np.ones(1, "f4")) == 1


def test_show_prints_the_launcher_beside_the_wrapper():
    assert (
        "CWRAP_KERNEL(launch, swap_pairs_kernel, (arg_n, arg_x, arg_y));"
        in command("show", KERNELS, "swap_pairs").stdout
    )


X, LAUNCH = '"const float x[n]"', "launch: {grid: 1, block: 1}"
TRACED, LISTED = "{arg: const float* a, traced: true}", "int k, {arg: 'const float x[3]', list: k}"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (f"device: cuda, arguments: [int n, {X}], before_call: 'g(view_x.get(0));'", "reads 'x' on the host"),
        (f"device: cuda, arguments: [int n, {X}], after_call: 'g(arg_x[0]);'", "reads 'x' on the host"),
        (f"device: cuda, arguments: [int n, {X}, 'CONSTANT *arg_x']", "reads 'x' on the host"),
        (f"device: cuda, arguments: [int n, {X}], before_call: 'g(1 > *(arg_x + 1));'", "reads 'x' on the host"),
        (f"device: cuda, arguments: [{LISTED}], before_call: 'g(arg_x[0][1]);'", "reads 'x' on the host"),
        (f"device: cuda, arguments: [{LISTED}], before_call: 'g(view_x.item(0).get(1));'", "reads 'x' on the host"),
        (f"device: cuda, arguments: [{TRACED}], before_call: 'g(*arg_a);'", "uses the traced 'a' on the host"),
        (f"device: cuda, arguments: [{TRACED}], after_call: 'check(arg_a);'", "uses the traced 'a' on the host"),
        (f"device: cuda, arguments: [{TRACED}], raises: {{when: 'arg_a[0] < 0'}}", "uses the traced 'a' on the host"),
        (f"{LAUNCH}, arguments: [{{arg: const float* a, traced: true, pass: '*arg_a'}}]", "uses the traced 'a'"),
        (f"{LAUNCH}, arguments: [{TRACED}, {{arg: float b, value: '*a'}}]", "uses the traced 'a'"),
        (f"{LAUNCH}, before_call: 'float w[2] = {{1, 2}};', arguments: [CONSTANT w]", "cannot reach 'w'"),
        ("sets_stream: true", "`sets_stream` is for a function on a GPU"),
        ("graph: true", "`graph` is for a function on a GPU"),
        ("graph: true, device: cuda", "cannot replay 'fill', which works on the default stream"),
        ("graph: true, device: cuda, sets_stream: true, return: int", "since 'result' is on the CPU"),
        (
            f"graph: true, {LAUNCH}, arguments: [{{arg: 'const int k[1]', device: cpu, pass: 'arg_k[0]'}}]",
            "'k' is on the CPU",
        ),
        ("launch: {grid: ceil_div(3), block: 1}", "wrong number of arguments to ceil_div"),
        ("launch: {grid: sm_cuont, block: 1}", "did you mean 'sm_count'"),
        ("launch: {grid: 1, block: 1, cooperative: [1]}", "cooperative"),
        ("launch: {grid: 1, block: 1, programmatic: early}, arguments: [float early]", "not an integer"),
        ("device: cuda, arguments: ['const int k[1]', 'float y[k[0]]']", "reads 'k' on the host"),
        (
            "device: cuda, return: int, arguments: [{arg: 'float y[4]', output: true, trim: result}]",
            "length is not known",
        ),
        ("device: cuda, return: 'float[4]'", "cannot return an array that C made"),
        ("device: cuda, arguments: [{arg: int n, device: cuda}]", "only an array can be on a GPU"),
        ("arguments: [{arg: 'float y[1]', device: cuda}]", "'y' is on a GPU, but its function is not"),
        ("arguments: [cudaStream_t stream]", "with `device: cuda` on the function"),
        ("device: gpu", "unknown device 'gpu'"),
        (f"device: cpu, {LAUNCH}", "a launch runs on a GPU"),
        (f"{LAUNCH}, return: int", "returns nothing"),
        (f"{LAUNCH}, arguments: [{{arg: float* sum, output: true}}]", "make it an array: `float sum[1]`"),
        (f"{LAUNCH}, arguments: [const char* text]", "cannot reach 'text'"),
        (f"{LAUNCH}, arguments: [{{arg: 'float y[1]', device: cpu}}]", "cannot reach 'y'"),
        (f"{LAUNCH}, cname: fil", "did you mean 'fill'"),
        ("launch: {grid: 1}", "needs the key 'block'"),
        ("launch: {grid: [1, 1, 1, 1], block: 1}", "one to three sizes, got 4"),
        ("launch: {grid: 1.5, block: 1}", "unexpected '.5'"),
        ("launch: {grid: rows, block: 1}, arguments: [int row]", "did you mean 'row'"),
        (f"launch: {{grid: x, block: 1}}, arguments: [int n, {X}]", "write view_x.size"),
    ],
)
def test_a_fault_is_reported_at_its_line(tmp_path, keys, expected):
    write(tmp_path, {"k.cu": KERNEL})
    said = faults(tmp_path, f"sources: [k.cu]\nfunctions:\n  - {{name: fill, {keys}}}")
    assert expected in said
    assert "m.yaml:3:" in said


def test_what_the_frameworks_cannot_do(tmp_path):
    start = "functions:\n  - {name: f, device: cuda, arguments: [int n, "
    assert "`device: cpu`" in faults(tmp_path, start + "{arg: 'float y[n]', device: cpu}]}", target="jax")
    assert "while tracing" in faults(tmp_path, start + "{arg: 'float y[g(n)]', workspace: true}]}", target="jax")
    text = f"""
        defaults: {{arguments: [int n, {X}, {{arg: "float grad_x[n]", output: true}}]}}
        functions: [{{name: f, device: cuda, backward: g}}, {{name: g}}]
    """
    assert "for `device: cuda`" in faults(tmp_path, text, target="torch")


def test_an_address_on_the_gpu_may_be_computed(tmp_path):
    hook = "const float* second = &arg_x[1]; g(second, sizeof(*arg_x), sizeof arg_n);"
    assert hook in generated(
        tmp_path, f"functions:\n  - {{name: f, device: cuda, before_call: '{hook}', arguments: [int n, {X}]}}"
    )


def test_c_may_be_given_the_address_of_a_traced_number_or_of_a_lists_item(tmp_path):
    hook = "params.alpha = arg_a; params.first = arg_x[0];"
    arguments = f"{TRACED}, CONSTANT (const void*) arg_a, {LISTED}"
    assert hook in generated(
        tmp_path, f"functions:\n  - {{name: f, device: cuda, before_call: '{hook}', arguments: [{arguments}]}}"
    )


def test_what_is_in_code_is_hidden_from_nvcc(tmp_path):
    write(tmp_path, {"k.cu": KERNEL})
    text = f"""
        sources: [k.cu]
        code: "static int tiles() {{ return 2; }}"
        functions: [{{name: fill, {LAUNCH}, before_call: "auto n = tiles();", arguments: [CONSTANT n, "float y[1]"]}}]
    """
    assert "write the type in place of `auto`" in faults(tmp_path, text)
    assert "never sees 'tiles'" in faults(tmp_path, text.replace("CONSTANT n", "CONSTANT tiles()"))


@pytest.mark.parametrize(
    ("keys", "is_ordered"),
    [
        ("arguments: [CONSTANT stream]", True),
        ("arguments: [CONSTANT stream], sets_stream: true", False),
        ("arguments: [cudaStream_t s]", False),
        ("arguments: [{arg: cudaStream_t s, value: stream}]", False),
        ("arguments: [{arg: cudaStream_t s, value: 0}]", True),
        ("arguments: [{arg: cudaStream_t s, pass: false}], before_call: g(arg_s);", True),
        (f"arguments: [{LISTED}]", True),
        ("sets_stream: true, arguments: ['float y[1]'], options: [{device: cpu}, {}]", False),
    ],
)
def test_which_functions_are_ordered_with_another_stream(tmp_path, keys, is_ordered):
    assert ("OtherStream" in generated(tmp_path, f"functions: [{{name: f, device: cuda, {keys}}}]")) == is_ordered


def test_a_modules_own_meaning_for_cudas_types_stays():
    module = build("""
        code: |
          typedef int cudaError_t;
          typedef long cudaStream_t;
          static cudaError_t next(cudaStream_t stream) { return stream + 1; }
        types: {cudaError_t: int, cudaStream_t: long}
        functions: [{name: next, return: cudaError_t, arguments: [cudaStream_t stream]}]
    """)
    assert module.next(np.int8(4)) == 5


@needs_nvcc
def test_init_gives_a_package_for_both_devices(tmp_path):
    command("init", "--cuda", tmp_path / "fast")
    assert "cwrap-codegen[cuda]" in (tmp_path / "fast/pyproject.toml").read_text()
    run(
        sys.executable, "-m", "build", "--no-isolation", "--skip-dependency-check", tmp_path / "fast"
    )  # by way of the sdist
    shutil.unpack_archive(next(tmp_path.glob("fast/dist/*.whl")), tmp_path / "site", "zip")
    env = {"PYTHONPATH": f"{tmp_path / 'site'}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"}
    assert "2 passed" in run(sys.executable, "-m", "pytest", "-q", "tests", cwd=tmp_path / "fast", env=env).stdout
    assert "cuda float64[n]" in python("import fast; print(fast.scale.__doc__)", env=env)
    assert b"scale_kernel" in next(tmp_path.glob("site/fast/*.so")).read_bytes()


@needs_nvcc
def test_the_flags_of_a_cuda_source_go_to_the_launcher_that_includes_it(tmp_path, monkeypatch):
    text = """
        sources: [{file: k.cu, args: [-O1]}, other.cu]
        functions: [{name: k, launch: {grid: 1, block: 1}, arguments: ["float x[1]"]}]
    """
    path = write(tmp_path, {"m.yaml": text, "k.cu": "__global__ void k(float* x) {}", "other.cu": ""})
    levels = {}

    def record(name, wrappers, compiler, *_):
        for source in (wrappers[1], *compiler.settings.sources):
            levels[source.name] = [flag for flag in compiler.compile(source, False) if flag.startswith("-O")]
        raise InterruptedError

    monkeypatch.setattr(building, "build_module", record)
    with pytest.raises(InterruptedError):
        building.build(Generation(path), tmp_path / "work")
    assert levels == {"m.launch.cu": ["-O1"], "other.cu": ["-O3"]}
