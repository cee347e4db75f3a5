"""Stubs agree with their modules, and catch wrong calls."""

import re
import shutil
import sys

import pytest

import cwrap
from support import KERNELS, MODULES, run, write

FILES = [
    KERNELS,
    *(MODULES / f"{name}.yaml" for name in ("scalars", "arrays", "library", "corners", "portable", "loops", "records")),
]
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
    unknowable = r"\w+\.(absent|Bits\.dtype)"  # a stub cannot evaluate `defined_if`, or see a bit-field
    write(folder, {"stubtest.ini": settings, "allowed": unknowable})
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


def test_a_loop_gives_a_number_for_numbers_and_an_array_for_arrays(folder):
    use = """
        import numpy as np
        import loops

        x = np.ones(3)
        reveal_type(loops.blend(1, np.float32(2)))
        reveal_type(loops.split(2.5))
        reveal_type(loops.make_body(2, 3).state)
        reveal_type(loops.ufuncs.blend)
        reveal_type(loops.blend(x, 2))
        reveal_type(loops.blend(1, [2, 3], out=x))
        reveal_type(loops.rotate(np.eye(3), x))
        reveal_type(loops.blend(np.array([1]), 2))
        loops.blend("1", 2)
        loops.ufuncs.add_to
    """
    printed = run(
        sys.executable, "-m", "mypy", "--strict", write(folder, {"loop.py": use}).name, cwd=folder, check=False
    ).stdout
    revealed = [each.replace("builtins.", "") for each in re.findall('Revealed type is "(.*)"', printed)]
    assert revealed[:4] == ["float", "tuple[int, float]", "tuple[tuple[float, ...], ...]", "numpy.ufunc"]
    assert [bool(re.search("ndarray.*(64Bit|float64)", each)) for each in revealed[4:]] == [True] * 4
    assert re.findall(r"^(\S+:\d+): error", printed, re.MULTILINE) == ["loop.py:13", "loop.py:14"]
