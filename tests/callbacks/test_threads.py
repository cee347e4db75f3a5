"""Exit, fork and other threads, in the middle of a call."""

import threading

import pytest

from support import module_fixture, python

pytestmark = pytest.mark.each_python

m = module_fixture("handles/library.yaml")
arrays = module_fixture("arrays/arrays.yaml")

PRELUDE = """
import os, sys, threading, time
import numpy as np
sys.path += [os.path.dirname(path) for path in {paths}]
import library as m, arrays

class Slow:
    "Gives up the GIL wherever it is asked for anything."
    def __index__(self): time.sleep(0.001); return 1
    def __del__(self): time.sleep(0.001)

class Buffer(bytearray):
    __del__ = Slow.__del__
"""


@pytest.fixture
def script(m, arrays):
    return lambda code: python(PRELUDE.format(paths=[m.__file__, arrays.__file__]) + code)


@pytest.mark.parametrize(
    "call",
    [
        "m.apply(lambda x: time.sleep(0.001) or x, 3)",
        "m.apply_released(lambda x: x, 1000)",
        "m.in_thread(lambda x: time.sleep(0.001) or x)",
        "m.both(lambda x: Slow())",
        "m.fill_and_sum(lambda x, y: time.sleep(0.001))",
        "m.Node(1).visit(Slow)",
        "m.Node(1).watch(memoryview(Buffer(8)).cast('d'))",
        "arrays.range(10_000)",
        "arrays.two_outputs(10_000)",
        "arrays.get_strided(memoryview(Buffer(16)).cast('d'), Slow())",
    ],
)
def test_python_may_exit_while_a_daemon_thread_is_in_a_call(script, call):
    code = f"""
started = threading.Barrier(4, timeout=20)
def once():
    try: {call}
    except RuntimeError: pass  # from C's own threads, several calls of a callback without userdata
def loop():
    once()
    started.wait()
    while True: once()
for _ in range(3): threading.Thread(target=loop, daemon=True).start()
started.wait()
class Last:
    def __del__(self, sleep=time.sleep, apply=m.apply, write=os.write):
        sleep(0.05)
        write(1, b"%d" % apply(lambda x: 7, 1))
sys.last = Last()
"""
    assert script(code) == "7"


def test_a_fork_while_another_thread_uses_a_handle(script):
    code = """
busy, idle, inside, done = m.Node(1), m.Node(2), threading.Event(), threading.Event()
threading.Thread(target=busy.visit, args=[lambda: (inside.set(), done.wait())]).start()
inside.wait()
if os.fork() == 0:
    import signal; signal.alarm(20)
    try: busy.work(idle, 0)
    except RuntimeError as error: print(error)
    busy.close()
    worker = threading.Thread(target=lambda: print(busy.closed, idle.id(), idle.visit(int) * 0, m.apply(abs, 3)))
    worker.start(), worker.join()
    sys.stdout.flush(), os._exit(0)
status = os.wait()[1]
done.set()
print(status, busy.id())
"""
    assert script(code).splitlines() == [
        "this Node was in the middle of a call when the process forked, so it cannot be used here",
        "True 2 0 3.0",
        "0 1",
    ]


def test_a_fork_inside_a_callback(script):
    code = """
node, children = m.Node(1), []
node.visit(lambda: children.append(os.fork()))
if children == [0]: os._exit(node.id())
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert script(code) == "1"


def test_a_callback_that_computes_blocks_no_other_call(m):
    inside, answered = [], []

    def spin(_):
        inside.append(True)
        for _ in range(300_000_000):  # never waits, which would let go of any lock
            if answered:
                return 1
        return 0

    def other():
        while not inside:
            pass
        answered.append(m.live())

    thread = threading.Thread(target=other)
    thread.start()
    assert m.apply(spin, 1) == 1
    thread.join()
