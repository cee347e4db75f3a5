"""Calls into a module take turns unless it says that C is thread-safe, and callbacks cannot deadlock on that."""

import faulthandler
import gc
import signal
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from support import module_fixture, python

pytestmark = [pytest.mark.oldest_python, pytest.mark.free_threaded, pytest.mark.sanitized]

m = module_fixture("callbacks/turns.yaml")


@pytest.fixture(autouse=True)
def _end_a_deadlock(m):
    faulthandler.dump_traceback_later(120, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


def in_threads(action, count=40):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(action, range(count)))


def wait_for(condition):
    while not condition():
        time.sleep(0.001)


@contextmanager
def at_the_gate(m, *calls):
    """Other threads are inside C until the block ends."""
    m.set_gate(False)
    threads = [threading.Thread(target=call) for call in calls]
    for thread in threads:
        thread.start()
    try:
        wait_for(lambda: m.at_gate() == len(calls))
        yield
    finally:
        m.set_gate(True)
        for thread in threads:
            thread.join()


def test_no_two_calls_overlap(m):
    calls = [
        m.company,
        m.held_company,
        m.held_hooked_company,
        m.company_if,
        lambda _: m.by_default(),
        lambda _: m.by_value(),
        lambda _: m.joined(int),
        lambda length: m.each_company([length] * 2).max(),
        lambda length: m.ufuncs.each_company(np.full(2, length, "i4")).max(),
        lambda _: m.here(lambda x: m.company(300), 0),
    ]
    assert set(in_threads(lambda i: calls[i % len(calls)](300), 200)) == {1}


def test_a_hook_and_a_static_result_share_the_turn_of_their_call(m):
    assert in_threads(m.in_mode) == list(range(40))
    assert all(in_threads(lambda i: all(m.spelled(i) == str(i) for _ in range(500)), 8))


def test_python_and_thread_safe_calls_go_on_meanwhile(m):
    with at_the_gate(m, m.wait_at_gate):
        assert m.free_company(0) == m.company_if(1) == 1


def test_a_handle_is_freed_in_turn(m):
    workers = [m.Worker() for _ in range(20)]
    in_threads(lambda i: m.company(300) if i % 2 else workers.pop().closed)
    assert m.crowded() == 0


def test_the_collector_leaves_a_handle_to_the_call_that_has_the_turn(m):
    gc.collect()
    cycle, before = [m.Worker()], m.freed()
    cycle.append(cycle)
    with at_the_gate(m, m.wait_at_gate):
        del cycle
        gc.collect()
        assert m.freed() == before
    assert m.freed() == before + 1


def test_a_failed_call_frees_each_pointer_once_and_lets_its_thread_call_back(m):
    before, heard = m.freed(), []
    with pytest.raises(RuntimeError):
        m.worker_open(lambda x: time.sleep(0.01) or heard.append(x) or 0)
    with pytest.raises(RuntimeError):
        m.worker_pair()
    assert (m.freed() - before, heard) == (2, [1])


def test_a_setter_that_returns_its_handle_keeps_only_the_latest(m):
    worker, arrays = m.Worker(), [np.zeros(1) for _ in range(3)]
    references = [weakref.ref(array) for array in arrays]
    while arrays:
        assert worker.hold(arrays.pop(0)) is worker
    assert [reference() is None for reference in references] == [True, True, False]


def test_a_call_that_keeps_the_gil_gets_its_turn_back_after_a_stored_callback(m):
    other = threading.Thread(target=m.company, args=[50_000])
    with m.Worker() as worker:
        worker.listen(lambda _: other.start() or time.sleep(0.01) or 0)
        worker.select()
        assert m.fire_current() == 1
    other.join()


def test_a_busy_thread_does_not_starve_another(m):
    done = []

    def call_and_call():
        while not done:
            m.company(100)

    thread = threading.Thread(target=call_and_call)
    thread.start()
    done.append([m.company(0) for _ in range(20)])
    thread.join()
    assert done == [[1] * 20]


@pytest.mark.needs_torch
def test_a_tensor_outlasts_the_wait_of_a_call_that_keeps_the_gil(m):
    torch = pytest.importorskip("torch")
    x, results = torch.full((1,), 7.0), []
    m.first(x)
    with at_the_gate(m, m.wait_at_gate):
        thread = threading.Thread(target=lambda: results.append(m.first(x)))
        thread.start()
        time.sleep(0.05)
        x.set_(torch.full((1,), 7.0))
        others = [torch.zeros(1) for _ in range(100)]
    thread.join()
    assert (results, len(others)) == ([7], 100)


@pytest.mark.parametrize("waits_for", ["module", "handle"])
@pytest.mark.parametrize("method", ["heard", "close"])
def test_ctrl_c_ends_the_wait(m, waits_for, method):
    worker = m.Worker()
    blocking, blocked = m.wait_at_gate if waits_for == "module" else worker.wait, getattr(worker, method)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with at_the_gate(m, blocking), pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        blocked()
    signal.signal(signal.SIGALRM, before)
    assert (m.company(0), worker.heard()) == (1, 0)


def test_a_forked_child_and_an_exiting_python_get_the_turn(m):
    code = f"""
        import os, sys, threading, time
        sys.path.append(os.path.dirname({m.__file__!r}))
        import turns
        for _ in range(2):  # one holds the turn, and one waits for it
            threading.Thread(target=turns.wait_at_gate, daemon=True).start()
        while not turns.at_gate(): time.sleep(0.001)
        if os.fork() == 0: os._exit(turns.company(0))
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
        class Last:
            def __del__(self, company=turns.company, write=os.write): write(1, b"%d" % company(0))
        sys.last = Last()
    """
    assert python(code).split() == ["1", "1"]


def test_a_callback_may_wait_for_a_thread_that_calls_the_module(m):
    assert m.here(lambda x: x + sum(in_threads(lambda _: m.company(0), 4)), 10) == 14


def test_callbacks_on_threads_that_c_joins(m):
    assert m.in_threads(lambda x: x + 1, 4) == 10
    assert m.in_threads(lambda x: m.company(500), 4) == 4  # they call the module, and take turns among themselves
    assert m.in_threads(lambda x: m.in_threads(lambda y: m.company(0), 2), 1) == 2


def test_a_callback_on_a_joined_thread_may_use_the_handle_of_its_call(m):
    worker = m.Worker()
    assert worker.spawn(lambda x: x + 1 + worker.heard()) == 2


def test_a_stored_callback_may_call_the_module_while_any_function_joins_its_thread(m):
    with m.Worker() as worker:
        worker.listen(lambda x: 4 + m.company(0))
        worker.select()
        m.run_current()
        assert worker.heard() == 5


def test_a_method_may_wait_for_a_mutex_that_is_held_during_a_callback(m):
    started = threading.Event()

    def listener(_):
        started.set()
        wait_for(m.at_gate)
        return 6 + m.company(0)

    with m.Worker() as worker:
        worker.listen(listener)
        worker.start()
        started.wait()
        assert worker.heard() == 7


@pytest.mark.parametrize("name", ["hooked", "hooked_after", "valued", "checked"])
def test_in_a_loop_hooks_hold_the_gil_and_c_does_not(m, name):
    for function in (getattr(m, name), getattr(m.ufuncs, name)):
        assert not function(np.zeros(1000)).any()


def test_recursion_through_a_loop_ends_before_the_stack_does(m):
    def descend(depth):
        return m.eight(descend, depth - 1, *[0] * 7) + 1 if depth else 0

    def run():
        assert descend(10) == 10
        with pytest.raises(RecursionError):
            descend(10**6)
        return True

    limit, size = sys.getrecursionlimit(), threading.stack_size(2**21)
    sys.setrecursionlimit(10**5)
    try:
        assert run() and in_threads(lambda _: run(), 1)
    finally:
        sys.setrecursionlimit(limit)
        threading.stack_size(size)


def test_garbage_gives_its_thunks_back(m):
    gc.disable()
    try:
        for _ in range(300):
            worker = m.Worker()
            worker.listen(lambda x, own=worker: 5)
    finally:
        gc.enable()
    worker.start()
    wait_for(lambda: worker.heard() == 5)
    alive = [m.Worker() for _ in range(129)]
    with pytest.raises(RuntimeError, match="can store 128"):
        for other in alive:
            other.listen(lambda x: 0)
