"""Stubs agree with their modules, and catch wrong calls."""

import inspect
import re
import shutil
import sys
import types

import pytest

import cwrap
from support import KERNELS, MODULES, run, write

FILES = [
    KERNELS,
    MODULES / "calls/scalars.yaml",
    MODULES / "arrays/arrays.yaml",
    MODULES / "handles/library.yaml",
    MODULES / "calls/corners.yaml",
    MODULES / "frameworks/portable.yaml",
    MODULES / "loops/loops.yaml",
    MODULES / "arrays/records.yaml",
    MODULES / "composites/parts.yaml",
    MODULES / "handles/owned.yaml",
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
    # A stub cannot evaluate `defined_if`, see a bit-field, or know whether the build will have nvcc.
    unknowable = r"\w+\.(absent|Bits\.dtype|swap_pairs)"
    write(folder, {"stubtest.ini": settings, "allowed": unknowable})
    options = ("--mypy-config-file", "stubtest.ini", "--allowlist", "allowed")
    return run(sys.executable, "-m", "mypy.stubtest", *options, *modules, cwd=folder).stdout


def executed(stub):
    """Sphinx runs the stub of an extension module, and documents what that defines."""
    module = types.ModuleType(stub.stem)
    exec(compile(stub.read_text(), stub, "exec"), vars(module))
    return module


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_stub_can_be_run(folder, path):
    stub, real = executed(folder / f"{path.stem}.pyi"), cwrap.load(path)
    for name, member in inspect.getmembers(real, callable):
        if not name.startswith("_"):
            assert (getattr(stub, name).__module__, getattr(stub, name).__name__) == (path.stem, name)
        if members := getattr(member, "__members__", None):
            assert [member.name for member in getattr(stub, name)] == list(members)
            assert {repr(member.value) for member in getattr(stub, name)} == {"..."}  # no made-up number


def test_a_stub_whose_names_hide_pythons_own_can_be_run(tmp_path):
    text = """
        types:
          Color: {enum: [RED]}
          Box*: {handle: Box}
        functions:
          - {name: property, arguments: [Box* self]}
          - {name: int, cname: f, arguments: [Color c]}
          - {name: type, cname: f}
          - {name: typing, options: [{arguments: [int x]}, {arguments: [double x]}]}
    """
    cwrap.generate(write(tmp_path, {"m.yaml": text}), tmp_path)
    stub = executed(tmp_path / "m.pyi")
    assert (stub.typing.__name__, stub.Color.RED.name, type(stub.Box.closed)) == ("typing", "RED", property)


def test_a_python_type_that_the_stub_cannot_find_is_any(tmp_path):
    spelled = {
        "Matrix": "typing.Any",
        "Matrix[int] | None": "typing.Any | None",
        "a pair of numbers": "typing.Any",
        "Sequence[Matrix]": "collections.abc.Sequence[typing.Any]",
        "fractions.Fraction": "fractions.Fraction",
        "list[Color]": "list[Color]",
    }
    text = "types:\n  Color: {enum: [RED]}\n"
    text += "".join(
        f"  T{i}: {{unpack: u($arg), pack: p($result), python_type: '{t}'}}\n" for i, t in enumerate(spelled)
    )
    text += "functions:\n" + "".join(
        f"- {{name: f{i}, return: T{i}, arguments: [T{i} x]}}\n" for i in range(len(spelled))
    )
    cwrap.generate(write(tmp_path, {"m.yaml": text}), tmp_path)
    stub = executed(tmp_path / "m.pyi")
    for number, annotation in enumerate(spelled.values()):
        function = getattr(stub, f"f{number}")
        assert function.__annotations__ == {"x": annotation, "return": annotation}
        inspect.get_annotations(function, eval_str=True)  # every name in them is defined


def test_a_stub_claims_no_dtype_that_an_argument_chooses(tmp_path):
    cwrap.generate(MODULES / "choosing/choosing.yaml", tmp_path)
    stub = executed(tmp_path / "choosing.pyi")
    assert stub.count_up.__annotations__["return"] == "numpy.typing.NDArray[typing.Any]"
    assert stub.count_up.__annotations__["out"] == "_Array[typing.Any] | None"


def test_stubtest(folder):
    assert "Success" in stubtest(folder, *(path.stem for path in FILES))


def test_a_type_checker_sees_dtypes_enums_and_classes(folder):
    printed = run(
        sys.executable, "-m", "mypy", "--strict", write(folder, {"use.py": USE}).name, cwd=folder, check=False
    ).stdout
    revealed = re.findall('Revealed type is "(.*)"', printed)
    assert re.search("ndarray.*(32Bit|float32)", revealed[0])
    assert [text.removeprefix("builtins.") for text in revealed[1:]] == ["library.Node | None", "library.Color", "int"]
    assert re.findall(r"^(\S+:\d+): error", printed, re.MULTILINE) == [f"use.py:{line}" for line in (9, 10, 11, 12)]


@pytest.mark.parametrize("target", ["jax", "torch"])
def test_the_stubs_of_the_frameworks_pass_stubtest(tmp_path, target):
    cwrap.generate(MODULES / "frameworks/portable.yaml", tmp_path, target=target)
    shutil.copy(cwrap.load(MODULES / "frameworks/portable.yaml", target=target).__file__, tmp_path)
    assert "Success" in stubtest(tmp_path, f"portable_{target}")
    assert any(map(inspect.isfunction, vars(executed(tmp_path / f"portable_{target}.pyi")).values()))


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
        loops.blend(None, 2)
        loops.ufuncs.add_to

        def of_anything(a: np.typing.ArrayLike, b: np.typing.NDArray[np.float64]) -> None:
            reveal_type(loops.blend(b, b))
            loops.blend(a, a), loops.split(a), loops.rotate(a, b)
    """
    printed = run(
        sys.executable, "-m", "mypy", "--strict", write(folder, {"loop.py": use}).name, cwd=folder, check=False
    ).stdout
    revealed = [text.replace("builtins.", "") for text in re.findall('Revealed type is "(.*)"', printed)]
    assert revealed[:4] == ["float", "tuple[int, float]", "tuple[tuple[float, ...], ...]", "numpy.ufunc"]
    assert [bool(re.search("ndarray.*(64Bit|float64)", text)) for text in revealed[4:]] == [True] * 5
    assert re.findall(r"^(\S+:\d+): error", printed, re.MULTILINE) == ["loop.py:13", "loop.py:14"]
