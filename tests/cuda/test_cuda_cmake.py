"""Modules with CUDA that CMake builds through `cwrap_add_module`."""

import importlib
import re
import shutil
import sys

import numpy as np
import pytest

import stand_in
from stand_in.arrays import CuPyArray
from stand_in.fixtures import libraries, needs_nvcc, tidy_runtime  # noqa: F401
from support import command, python, run, write

pytestmark = [needs_nvcc, pytest.mark.skipif(not shutil.which("cmake"), reason="needs the Debian package cmake")]
KERNEL = "static __global__ void fill(int n, float* y) { y[threadIdx.x] = n; }\n"
FUNCTIONS = 'functions: [{name: fill, launch: {grid: BLOCKS, block: n}, arguments: [int n, "float y[n]"]}]'


def configure(folder, components, modules, *options, **keywords):
    lists = (
        f"cmake_minimum_required(VERSION 3.20)\nproject(p C CXX)\nfind_package(cwrap CONFIG REQUIRED {components})\n"
    )
    write(folder, {"CMakeLists.txt": lists + modules})
    paths = f"-DPython_EXECUTABLE={sys.executable}", f"-Dcwrap_DIR={command('--cmake-dir').stdout.strip()}"
    return run(
        "cmake", "-B", "the build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *paths, *options, cwd=folder, **keywords
    )


def built_architectures(binary):
    """nvcc records the options of ptxas beside each piece of machine code."""
    return set(re.findall(rb"-arch sm_(\d+)", binary.read_bytes()))


def test_a_launch_gets_the_declarations_flags_and_architectures(tmp_path, monkeypatch):
    declaration = f"""
        sources: [{{file: k.cu, args: [-DOWN=100]}}, other.cu]
        defines: ['PAIR=10,20', 'TEXT="\\n $x\\",\\\\"']
        compile_args: [-DSHARED=3, -Wall]
        cuda: {{archs: [80, 90], args: [--cudart=none, -DNVCC=4000]}}
        libraries: [stand_in]
        library_dirs: [{stand_in.folder()}]
        {FUNCTIONS}
    """
    blocks = "constexpr int pair[] = {PAIR}, BLOCKS = NVCC + OWN + pair[1] + SHARED + sizeof TEXT;\n"
    other = "#if defined(OWN) || !defined(CWRAP_WITH_CUDA)\n#error wrong flags\n#endif\n"
    write(tmp_path, {"by_cmake.yaml": declaration, "k.cu": blocks + KERNEL, "other.cu": other})
    module = "cwrap_add_module(by_cmake DECLARATION by_cmake.yaml)"
    configure(tmp_path, "COMPONENTS CUDA", module, env={"CUDAARCHS": ""})
    run("cmake", "--build", "the build", "-j2", cwd=tmp_path)
    (binary,) = tmp_path.glob("the build/by_cmake.*.so")
    assert built_architectures(binary) == {b"80", b"90"}
    y = CuPyArray.of(np.zeros(5, "f4"))
    monkeypatch.syspath_prepend(binary.parent)
    importlib.import_module("by_cmake").fill(y)
    assert [(launch.grid[0], launch.arguments) for launch in stand_in.records()] == [(4131, [5, y.data.ptr])]
    assert "Building" not in run("cmake", "--build", "the build", cwd=tmp_path).stdout


def test_cmakes_architectures_go_first_and_the_runtime_is_static(tmp_path):
    write(
        tmp_path,
        {"m.yaml": f"sources: [k.cu]\ndefines: [BLOCKS=1]\ncuda: {{archs: [80]}}\n{FUNCTIONS}", "k.cu": KERNEL},
    )
    module = "cwrap_add_module(m DECLARATION m.yaml TARGET torch)"
    configure(tmp_path, "COMPONENTS CUDA", module, "-DCMAKE_CUDA_ARCHITECTURES=89", env={"CUDAARCHS": ""})
    run("cmake", "--build", "the build", cwd=tmp_path)
    (binary,) = tmp_path.glob("the build/m_torch.*.so")
    assert (built_architectures(binary), "cuda" in run("ldd", binary).stdout) == ({b"89"}, False)
    assert python("import m_torch; print(m_torch.fill.__name__)", cwd=binary.parent) == "fill"


def test_without_nvcc(tmp_path):
    text = f"sources: [k.cu]\n{FUNCTIONS}"
    write(tmp_path, {"m.yaml": text, "optional.yaml": "cuda: {optional: true}\n" + text, "k.cu": KERNEL})
    none = {"env": {"CUDACXX": "no-such-nvcc"}, "check": False}
    assert "nvcc was not found" in configure(tmp_path, "COMPONENTS CUDA", "", **none).stderr
    assert "COMPONENTS CUDA" in configure(tmp_path, "", "cwrap_add_module(m DECLARATION m.yaml)", check=False).stderr
    module = "cwrap_add_module(m DECLARATION optional.yaml)"
    assert configure(tmp_path, "OPTIONAL_COMPONENTS CUDA", module, **none).returncode == 0
    commands = (tmp_path / "the build/compile_commands.json").read_text()
    assert ("optional.cpp" in commands, '.cu"' in commands) == (True, False)
