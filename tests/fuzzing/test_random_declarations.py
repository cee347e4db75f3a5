"""Random declarations give a located error, or the same answer on every target. CWRAP_TEST_SEEDS=1,2,3 tries others."""

import inspect
import os
import random
import re
import sys

import jax
import numpy as np
import pytest
import torch
import yaml

import cwrap
from random_declarations import in_python, random_functions
from support import run, write

SEEDS = [int(seed) for seed in os.environ.get("CWRAP_TEST_SEEDS", "0").split(",")]
ARRAYS = {"cpython": np.array, "pybind11": np.array, "jax": jax.numpy.array, "torch": torch.tensor}
MODULE = """
void cwrap_bind_{0}(pybind11::module_&);
PYBIND11_MODULE({0}, m) {{ cwrap_bind_{0}(m); }}
"""


def declare(folder, name, functions, target):
    module = {
        "code": "".join(function.code() for function in functions),
        "functions": [d for function in functions for d in function.declarations()],
    }
    if target == "pybind11":  # in a file of its own, it would have the compiler go through pybind11 twice
        module["code"] += MODULE.format(name)
    return write(folder, {f"{name}.yaml": yaml.safe_dump(module)})


def is_accepted(folder, function, target):
    try:
        cwrap.generate(declare(folder, "alone", [function], target), folder / "alone", target=target)
    except cwrap.Error as error:
        assert target in ("jax", "torch"), error
        assert re.match(r".*alone.yaml:\d+:\d+: error: ", str(error)), error
        assert "the plugin" not in str(error)
        return False
    return True


@pytest.fixture(scope="module", params=[(seed, target) for seed in SEEDS for target in ARRAYS], ids=str)
def built(request, tmp_path_factory):
    seed, target = request.param
    folder = tmp_path_factory.mktemp("random")
    functions = [
        function for function in random_functions(random.Random(seed), 16) if is_accepted(folder, function, target)
    ]
    assert len(functions) >= 4
    path = declare(folder, f"random{seed}", functions, target)
    with pytest.MonkeyPatch.context() as patch:
        if target == "pybind11":  # too few tests use this target for precompiling to pay
            patch.setenv("CWRAP_PRECOMPILE", "0")
        module = cwrap.load(path, target=target)
    stub = cwrap.generate(path, folder / "out", target=target)[1]
    return target, [(function, getattr(module, in_python(function.name))) for function in functions], stub


def converted(arguments, target):
    return {
        name: ARRAYS[target](value) if isinstance(value, np.ndarray) else value for name, value in arguments.items()
    }


def y_of(function, target, arguments, result):
    results = result if isinstance(result, tuple) else (result,)
    return arguments[in_python(function.x)] if function.writes == "in place" and target != "jax" else results[-1]


def test_good_calls(built):
    target, functions, _ = built
    for function, wrapper in functions:
        for n in (3, 3, 1, 0):
            arguments, _, expected = function.good_call(n)
            arguments = converted(arguments, target)
            bound = inspect.signature(wrapper).bind(**arguments)
            result = wrapper(*bound.args, **bound.kwargs) if n == 3 else wrapper(**arguments)
            np.testing.assert_array_equal(y_of(function, target, arguments, result), expected, strict=True)
            if function.returns_count:
                assert int(result[0] if isinstance(result, tuple) else result) == n
            if function.writes == "output" and target in ("cpython", "pybind11"):
                out = np.full_like(expected, 9)
                assert y_of(function, target, arguments, wrapper(**arguments, out=out)) is out
                np.testing.assert_array_equal(out, expected)


def test_bad_calls(built):
    target, functions, _ = built
    for function, wrapper in functions:
        for arguments, error in function.bad_calls():
            with pytest.raises(error):
                wrapper(**converted(arguments, target))


def test_transforms(built):
    target, functions, _ = built
    for function, wrapper in functions if target in ("jax", "torch") else ():
        arguments, factor, expected = function.good_call()
        arguments, name = converted(arguments, target), in_python(function.x)
        vmap, grad = (jax.vmap, jax.grad) if target == "jax" else (torch.vmap, torch.func.grad)

        def of_x(x, function=function, wrapper=wrapper, arguments=arguments, name=name):
            return y_of(function, target, {name: x}, wrapper(**arguments | {name: x}))

        if target == "jax" or "kwarg_only" not in (function.w_keys or ()):  # PyTorch maps no keyword-only tensor
            rows = ARRAYS[target](np.stack([np.asarray(arguments[name])] * 2))
            np.testing.assert_array_equal(vmap(of_x)(rows), np.stack([expected] * 2))
        if len(function.declarations()) == 2:
            gradient = grad(lambda x, of_x=of_x: of_x(x).sum())(arguments[name])
            np.testing.assert_array_equal(gradient, np.full(expected.shape, factor))


def test_the_stub(built, tmp_path_factory):
    cache, folder = tmp_path_factory.getbasetemp() / "mypy", built[2].parent
    write(folder, {"mypy.ini": "[mypy]\n[mypy-jax.*,torch.*]\nfollow_imports = skip\nfollow_imports_for_stubs = true"})
    run(sys.executable, "-m", "mypy", "--strict", "--cache-dir", cache, built[2], cwd=folder)
