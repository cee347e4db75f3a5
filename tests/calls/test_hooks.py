"""Hooks, C++ exceptions and the GIL."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import MODULES, module_fixture, python

pytestmark = [pytest.mark.oldest_python, pytest.mark.free_threaded]

m = module_fixture("calls/functions.yaml")


def test_hooks_run_in_order_and_change_variables(m):
    m.take_trace()
    assert m.hooks(1, 3) == -232
    assert m.take_trace() == "int,before(1,3),after"


def test_a_hook_sees_a_default(m):
    m.take_trace()
    assert m.hooks(1) == -252
    assert m.take_trace() == "int,before(1,5),default,after"


def test_before_arg_assign_runs_before_conversion(m):
    m.take_trace()
    with pytest.raises(TypeError):
        m.hooks("one")
    assert m.take_trace() == "other,"


def test_hooks_raise(m):
    with pytest.raises(ValueError, match="^a is 12%$"):
        m.hooks(12)
    with pytest.raises(KeyError, match="negative"):
        m.hooks(-1)
    with pytest.raises(ValueError, match="from after_call"):
        m.hooks(1, 0)


def test_a_hook_reaches_the_compiler_as_typed(m):
    assert m.verbatim() == "$5 { $arg0 {{ x }} one\n  two"


@pytest.mark.parametrize(
    ("kind", "error"),
    list(enumerate([MemoryError, ValueError, IndexError, OverflowError, ValueError, RuntimeError, RuntimeError])),
)
def test_a_kernel_throws_without_the_gil(m, kind, error):
    with pytest.raises(error) as caught:
        m.thrower(kind)
    assert caught.type is error
    assert m.thrower(99) is None


def test_the_gil_is_released_around_the_call_alone(m):
    assert (m.gil(1), m.gil(11), m.gil_default(0)) == (True, False, False)


def test_two_threads_are_in_a_kernel_at_once(m):
    with ThreadPoolExecutor(2) as pool:
        assert [future.result() for future in [pool.submit(m.meet), pool.submit(m.meet)]] == [True, True]


def test_a_daemon_thread_in_a_kernel_does_not_abort_the_exit(m):
    script = f"""
        import cwrap, threading, time
        m = cwrap.load({str(MODULES / "calls/functions.yaml")!r})
        def spin():
            while True:
                m.doze(100)
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        m.slow = Slow()
        for _ in range(4):
            threading.Thread(target=spin, daemon=True).start()
        time.sleep(0.02)
        print("done")
    """
    assert python(script) == "done"
