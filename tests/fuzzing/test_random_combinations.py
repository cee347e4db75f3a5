"""Random combinations of keys give a located error or the right answer. CWRAP_TEST_SEEDS=1,2,3 tries others."""

import gc
import os
import random
import re

import numpy as np
import pytest
import yaml

import cwrap
from random_combinations import HELPERS, PRELUDE, TYPES, WEIGHTS, Function
from support import write

pytestmark = pytest.mark.sanitized

SEEDS = [int(seed) for seed in os.environ.get("CWRAP_TEST_SEEDS", "0").split(",")]
COUNT = 40


def declare(folder, name, functions):
    module = {
        "headers": ["string.h", "functional", "vector"],
        "code": PRELUDE + "".join(function.code() for function in functions),
        "types": TYPES,
        "functions": HELPERS + [function.declaration() for function in functions],
    }
    return write(folder, {f"{name}.yaml": yaml.safe_dump(module)})


def is_accepted(folder, function):
    try:
        cwrap.generate(declare(folder, "alone", [function]), folder / "alone")
    except cwrap.Error as error:
        assert re.match(r".*alone.yaml:\d+:\d+: error: ", str(error)), error
        assert "the plugin" not in str(error)
        return False
    return True


@pytest.fixture(scope="module", params=SEEDS)
def built(request, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("combinations"), random.Random(request.param)
    functions = [Function(rng, f"f{number}") for number in range(COUNT)]
    functions = [function for function in functions if is_accepted(folder, function)]
    assert len(functions) > COUNT * 2 // 3
    return cwrap.load(declare(folder, f"combined{request.param}", functions)), functions


def reuse_freed_memory():
    gc.collect(0)
    return [(np.full(6, -1e6), bytes([122] * size), "z" * size) for size in range(8, 200, 2)]


def test_c_gets_each_argument_and_what_it_keeps_stays_valid(built):
    m, functions = built
    for function in functions:
        box = m.Box(0)
        for _ in range(4):
            box, total, copies, numbers = function.call(m, box)
            pairs = list(zip(function.ingredients, numbers, strict=True))
            assert total == sum(numbers), function.declaration()
            returned = [number + 1000 for ingredient, number in pairs if ingredient.is_returned]
            assert [(copy * WEIGHTS).sum() for copy in copies] == returned, function.declaration()
            del copies
            _litter = reuse_freed_memory()
            kept = [number + 1000 * part.is_written * len(part.items()) for part, number in pairs if part.is_kept]
            assert box.again() == sum(kept), function.declaration()


def test_a_failed_call_leaves_what_was_kept_and_leaks_no_handle(built):
    m, functions = built
    gc.collect()
    before = m.live()
    for function in functions:
        box = function.call(m, m.Box(0))[0]
        kept = box.again()
        for fails in (1, 2):
            with pytest.raises(ValueError):
                function.call(m, box, fails)
        _litter = reuse_freed_memory()
        assert box.again() == kept, function.declaration()
    del box
    gc.collect()
    assert m.live() == before
