"""Stubs agree with their modules, and catch wrong calls."""

import re
import shutil
import sys

import pytest

import cwrap
from support import KERNELS, MODULES, run, write

FILES = [KERNELS, *(MODULES / f"{name}.yaml" for name in ("scalars", "arrays", "library", "corners", "portable"))]
USE = """
    import numpy as np
    import kernels, library

    single, whole = np.ones((2, 2), np.float32), np.ones((2, 2), np.int32)
    reveal_type(kernels.gemm(single, single))
    reveal_type(library.Node(1).parent())
    reveal_type(library.flipped(((1, 2), (3, 4), "red", "")).ink)
    reveal_type(library.LIMIT)
    kernels.gemm(single, whole)
    library.color_value("pink")
    library.Node(1.5)
    library.apply(len, 2)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stubs")
    for path in FILES:
        cwrap.generate(path, folder)
        shutil.copy(cwrap.load(path).__file__, folder)
    return folder


def stubtest(folder, *modules):
    settings = "[mypy]\n[mypy-jax.*,torch.*]\nfollow_imports = skip\nfollow_imports_for_stubs = true"
    write(folder, {"stubtest.ini": settings, "allowed": r"\w+\.absent"})  # a stub cannot evaluate `defined_if`
    options = ("--mypy-config-file", "stubtest.ini", "--allowlist", "allowed")
    return run(sys.executable, "-m", "mypy.stubtest", *options, *modules, cwd=folder).stdout


def test_stubtest(folder):
    assert "Success" in stubtest(folder, *(path.stem for path in FILES))


def test_a_type_checker_sees_dtypes_enums_and_classes(folder):
    printed = run(
        sys.executable, "-m", "mypy", "--strict", write(folder, {"use.py": USE}).name, cwd=folder, check=False
    ).stdout
    revealed = re.findall('Revealed type is "(.*)"', printed)
    assert re.search("ndarray.*(32Bit|float32)", revealed[0])
    assert [each.removeprefix("builtins.") for each in revealed[1:]] == ["library.Node | None", "library.Color", "int"]
    assert re.findall(r"^(\S+:\d+): error", printed, re.MULTILINE) == [f"use.py:{line}" for line in (9, 10, 11, 12)]


@pytest.mark.parametrize("target", ["jax", "torch"])
def test_the_stubs_of_the_frameworks_pass_stubtest(tmp_path, target):
    cwrap.generate(MODULES / "portable.yaml", tmp_path, target=target)
    shutil.copy(cwrap.load(MODULES / "portable.yaml", target=target).__file__, tmp_path)
    assert "Success" in stubtest(tmp_path, f"portable_{target}")
