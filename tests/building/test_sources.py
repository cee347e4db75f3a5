"""Flags for a single source."""

import json

import pytest

from cwrap.toolchain import cuda
from cwrap.workflow import building
from cwrap.workflow.build_info import build_info
from cwrap.workflow.generation import Generation
from support import MODULES, faults, module_fixture, write

m = module_fixture("headers/c_meaning.yaml")


def test_they_reach_that_file_alone_even_through_an_inline_function(m):
    assert (m.wide(), m.narrow()) == (16, 1)


def test_another_build_system_is_told_of_them(tmp_path):
    info = json.loads(build_info(Generation(MODULES / "headers/c_meaning.yaml"), tmp_path))
    assert info["sources"] == [str(MODULES / "headers/narrow.cpp"), str(MODULES / "headers/wide.cpp")]
    assert info["source_args"] == {str(MODULES / "headers/wide.cpp"): ["-DLANES=16"]}


def test_openmp_in_one_source_reaches_the_linker(tmp_path):
    path = write(tmp_path, {"m.yaml": "sources: {file: k.c, args: -fopenmp}", "k.c": ""})
    assert json.loads(build_info(Generation(path), tmp_path))["link_args"] == ["-fopenmp"]


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ("{args: [-O2]}", "needs the key 'file'"),
        ("{file: k.c, arg: [-O2]}", "did you mean 'args'"),
        ("{file: k.c, args: [-O2]}, {file: k.c, args: [-O1]}", "listed twice, with different `args`"),
    ],
)
def test_faults(tmp_path, sources, message):
    write(tmp_path, {"k.c": ""})
    assert message in faults(tmp_path, f"sources: [{sources}]")


@pytest.mark.skipif(not cuda.nvcc_command(), reason="needs nvcc")
def test_those_of_a_cuda_source_go_to_the_launcher_that_includes_it(tmp_path, monkeypatch):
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
