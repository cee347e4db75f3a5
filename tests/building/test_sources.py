"""Flags for a single source."""

import json

import pytest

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
