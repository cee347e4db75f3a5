"""Python functions that C calls back during a call: their arguments, exceptions and threads."""

import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support import assert_no_leak, failing, module_fixture

pytestmark = [pytest.mark.each_python, pytest.mark.sanitized]

m = module_fixture("handles/library.yaml")


@pytest.fixture(params=["apply", "apply_released"])
def apply(m, request):
    return getattr(m, request.param)


def test_with_userdata(apply):
    assert apply(lambda x: x * x, 4) == 14
    assert apply(lambda x: apply(lambda y: x + y, 2), 3) == 9


def test_without_userdata(m):
    assert (m.both(lambda x: x + 1, lambda x: x + 5), m.both(abs)) == (207, 100)
    assert m.both(lambda x: m.both(lambda y: 0, lambda y: 3), lambda x: 4) == 304


def test_qsort(m):
    values = np.random.default_rng(0).integers(-99, 99, 50, np.int32)
    expected = sorted(values, reverse=True)
    m.qsort(values, lambda a, b: b - a)
    assert values.tolist() == expected


def test_the_first_exception_stops_python_and_is_raised(m, apply):
    seen, before = [], m.calls_made()

    def fragile(x):
        seen.append(x)
        return 1 / (x - 2)

    with pytest.raises(ZeroDivisionError) as caught:
        apply(fragile, 5)
    assert (seen, m.calls_made() - before) == ([0, 1, 2], 5)
    assert traceback.extract_tb(caught.tb)[-1].name == "fragile"
    with pytest.raises(KeyboardInterrupt):
        m.both(lambda x: (_ for _ in ()).throw(KeyboardInterrupt), seen.append)
    assert len(seen) == 3


def test_wrong_callbacks(m, apply):
    for other in (None, 1):
        with pytest.raises(TypeError, match="f must be callable"):
            apply(other, 1)
    with pytest.raises(TypeError, match="the result of f must be a real number, got str"):
        apply(str, 1)
    with pytest.raises(OverflowError, match="the result of f must fit int32"):
        m.both(lambda x: 2**40)
    with pytest.raises(RuntimeError, match="wrong userdata"):
        m.apply_wrongly(abs, 1)


def test_threads_keep_their_own_callbacks(m):
    barrier = threading.Barrier(4)

    def call(number):
        return m.both(lambda x: barrier.wait() * 0 + number, lambda x: number), m.apply_released(lambda x: number, 50)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(4))) == [(101 * n, 50 * n) for n in range(4)]


def test_from_a_thread_that_c_started(m):
    assert m.in_thread(lambda x: x + (threading.get_ident() != threading.main_thread().ident)) == 6
    with pytest.raises(ZeroDivisionError):
        m.in_thread(lambda x: x // 0)


def test_a_call_that_comes_too_late(m, monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reported.append(str(report.exc_value)))
    m.remember(abs)
    assert (m.call_remembered(), reported) == (-1, ["C called a callback after the call that it was passed to"])


def test_arrays_structs_enums_and_strings(m):
    kept = []

    def fill(x, y):
        kept.append(x)
        y[:] = 2 * x

    assert (m.fill_and_sum(fill), kept[0].tolist(), kept[0].flags.writeable) == (12, [1, 2, 3], False)
    assert m.with_struct(lambda p, c, s: (p.x + p.y + c.value + len(s), 0)) == 47.5


def test_nothing_leaks(m, apply):
    assert_no_leak(lambda: apply(float, 2), float)
    assert_no_leak(failing(apply, TypeError, len, 2), len)
    assert_no_leak(lambda: m.fill_and_sum(np.add))
