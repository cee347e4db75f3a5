"""Which overload a call chooses, and what the error says when none fits."""

import numpy as np
import pytest

from support import generated, module_fixture

pytestmark = [pytest.mark.oldest_python, pytest.mark.free_threaded]

m = module_fixture("calls/functions.yaml")


def test_a_bool_prefers_bool(m):
    assert (m.flag_or_int(False), m.flag_or_int(np.bool_(True)), m.flag_or_int(0)) == (2, 12, 1)


@pytest.mark.parametrize(
    ("value", "chosen"),
    [
        (1.5, 2),
        (np.float32(1.5), 1),
        (np.float64(1.5), 2),
        (1, 3),
        (1000, 4),
        (np.int64(1), 4),
        (np.int8(1), 3),
        (np.int16(1), 3),  # no exact match: the first integer type that holds it
        (np.int32(1000), 4),
        (np.uint64(2**53 + 1), 4),
        (np.uint64(2**63), 2),
        (np.array(1.5), 2),
        (np.array(1), 4),
        (True, 1),
        (2**70, 2),
        (10**60, 2),
        ("text", 5),
        (np.ones(1), 6),
    ],
)
def test_exact_matches_come_first(m, value, chosen):
    assert m.number(value) == m.number(x=value) == 10 * chosen


def test_declarations_of_one_name_are_overloads(m):
    assert (m.whole(1), m.whole(300), m.whole(1, 2), m.whole(y=2, x=1)) == (1, 3000, 120, 120)


def test_a_later_error_tries_no_other_overload(m):
    with pytest.raises(ValueError, match="not three"):
        m.whole(3)


def test_an_integer_that_no_overload_holds(m):
    with pytest.raises(OverflowError):
        m.whole(2**40)


def test_no_match_lists_the_overloads(m):
    with pytest.raises(
        TypeError, match=r"(?s)whole\(\): no overload takes \(x=float\).*whole\(x: int, y: int\) -> float"
    ):
        m.whole(x=1.5)


def test_the_only_overload_that_binds_gives_its_own_error(m):
    with pytest.raises(TypeError, match="y must be an integer, got str"):
        m.whole(1, "two")


def test_an_unreachable_overload_is_a_warning(tmp_path):
    text = """
        functions:
          - {name: f, arguments: [long x, {arg: int y, default: 1}]}
          - {name: f, arguments: [int64_t x]}
    """
    with pytest.warns(UserWarning, match="m.yaml:3:5: warning: this overload of 'f' can never be chosen"):
        generated(tmp_path, text)
