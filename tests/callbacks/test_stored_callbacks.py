"""Callbacks with `keep_alive`, which C stores and calls later."""

import gc
import sys
import threading
import time
import weakref

import pytest

from support import MODULES, assert_no_leak, faults, module_fixture, python

pytestmark = [pytest.mark.oldest_python, pytest.mark.free_threaded, pytest.mark.sanitized]

m = module_fixture("handles/state.yaml")
events = module_fixture("callbacks/events.yaml")


@pytest.fixture
def unraisable(monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda event: seen.append(event.exc_value))
    return seen


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


@pytest.mark.parametrize("holder", ["self", "result", "argument"])
def test_it_lives_as_long_as_its_handle(m, holder):
    seen = []

    def listener(value):
        seen.append(value)
        return value + 1

    bus = m.bus_with(listener) if holder == "result" else m.Bus()
    {"self": bus.listen, "result": id, "argument": lambda f: m.bus_listen(bus, f)}[holder](listener)
    alive = weakref.ref(listener)
    del listener
    assert bus.fire(4) == 5
    bus.close()
    assert (seen, alive()) == ([4, -1], None)


def test_the_module_holds_it_if_no_handle_does(m):
    first = lambda value: 2 * value  # noqa: E731
    alive = weakref.ref(first)
    m.listen_globally(first)
    del first
    assert m.fire_globally([1, 2]).tolist() == [2, 4]
    m.listen_globally(None)
    assert (m.fire_globally(1), alive()) == (0, None)
    assert m.with_both(lambda value: 10 * value, lambda value: 100 * value) == 210
    assert m.fire_globally(3) == 30


def test_each_is_held_once_and_latest_lets_go(m):
    bus, listener = m.Bus(), lambda value: 0
    assert_no_leak(lambda: (bus.listen(listener), bus.listen_bare(listener)), listener)
    assert_no_leak(lambda: bus.replace(lambda value: 0), bus)


def test_a_callback_may_replace_itself(m):
    bus = m.Bus()
    bus.replace(lambda value: bus.replace(lambda value: 2) or 1)
    assert [bus.fire(0), bus.fire(0)] == [1, 2]
    bus.close()


def test_many_handles_each_have_their_own(m):
    buses = [m.bus_with(lambda value, i=i: i) for i in range(1000)]
    assert [bus.fire(0) for bus in buses] == list(range(1000))


def test_without_userdata_there_is_room_for_128(m):
    gc.collect()
    buses = [m.Bus() for _ in range(129)]
    for i, bus in enumerate(buses[:128]):
        bus.listen_bare(lambda value, i=i: i)
    assert [bus.fire(0) for bus in buses[:128]] == list(range(128))
    with pytest.raises(RuntimeError, match="128 callables for f at a time"):
        buses[128].listen_bare(abs)
    buses[0].close()
    buses[128].listen_bare(abs)
    assert buses[128].fire(-3) == 3


def test_the_call_in_progress_raises_its_exception(m, unraisable):
    seen = []
    bus = m.bus_with(lambda value: seen.append(value) or 1 // max(value, 0))
    for fire in (bus.fire, m.fire_last):
        with pytest.raises(ZeroDivisionError):
            fire(0)
    assert (bus.fire(1), seen, unraisable) == (1, [0, 0, 1], [])
    bus.leak_listener()
    with pytest.raises(ZeroDivisionError):
        m.fire_globally([1, 0, 1])
    bus.fire_and_wait()
    bus.close()
    assert [type(report) for report in unraisable] == [ZeroDivisionError]


def test_a_call_that_comes_too_late_is_an_error(m):
    with m.bus_with(abs) as bus:
        bus.leak_listener()
    with pytest.raises(RuntimeError, match=r"a callback of bus_with\(\) that nothing holds any more"):
        m.fire_globally(1)


def test_freeing_amid_an_exception_keeps_it(m):
    with pytest.raises(ZeroDivisionError):
        [m.bus_with(abs), 1 / 0]


@pytest.mark.parametrize("how", ["close", "drop"])
def test_a_callback_may_end_its_own_handle(m, how):
    gc.collect()
    before, buses, alive = m.count_of("b"), [], []

    def listener(value):
        if buses:
            buses.pop().close() if how == "close" else buses.clear()
        alive.append(m.count_of("b") - before)
        return 1

    buses.append(m.bus_with(listener))
    assert m.fire_last(0) == 2
    assert (alive, m.count_of("b")) == ([1, 1, 1], before)


@pytest.mark.parametrize("start", ["start", "fire_and_wait"])
def test_on_a_thread_of_cs_own_too(m, start):
    gc.collect()
    before, threads, bus = m.count_of("b"), [], m.Bus()
    bus.listen(lambda value: threads.append(threading.get_ident()) or bus.close() or 0)
    getattr(bus, start)()
    wait_until(lambda: m.count_of("b") == before)
    assert threads[0] != threading.get_ident()


def test_a_cycle_is_collected_while_a_thread_calls_into_it(m):
    gc.collect()
    before, seen = m.count_of("b"), []

    def start():
        bus = m.Bus()
        bus.listen(lambda value: seen.append(bus.closed) or 0)
        bus.start()

    for _ in range(10):
        seen.clear()
        start()
        wait_until(lambda: seen)
        wait_until(lambda: gc.collect() >= 0 and m.count_of("b") == before)


@pytest.mark.parametrize(
    "ending",
    [
        "bus = m.bus_with(lambda value: 0); bus.start()",
        "bus = m.bus_with(lambda value: time.sleep(value * 50 + 50) or 0); bus.start()",
        "m.listen_globally(lambda value: print('late') or 0); m.fire_at_exit()",
    ],
)
def test_it_may_outlive_the_interpreter(m, ending):
    code = f"import cwrap, time; m = cwrap.load({str(MODULES / 'handles/state.yaml')!r}); {ending}; time.sleep(0.05); print('done')"
    assert python(code) == "done"


def test_the_handles_own_pointer_as_the_context(events):
    readers, seen = [events.Reader() for _ in range(200)], []
    for number, reader in enumerate(readers):
        reader.on_end(lambda count: seen.append("replaced"))
        reader.on_end(lambda count, number=number: seen.append((number, count)))
        reader.on_start(seen.append)
    for number, reader in enumerate(readers):
        seen.clear()
        reader.read_all()
        assert seen == [["a", "b"], [], (number, 7)]


def test_complex_numbers_and_lengths_as_c99_spells_them(events):
    assert events.at_two(lambda z, w: z * w * 1j) == 4j
    assert events.third([1, 2, 3, 4]) == 3
    with pytest.raises(ValueError, match="at least 3"):
        events.third([1, 2])


def test_a_pointer_to_text_must_say_how_many_strings(tmp_path):
    text = "types: {F: {callback: 'void(const char** names)'}}\nfunctions: [{name: f, arguments: [F g]}]"
    assert "`const char* names[n]`, with `[1]` for one string" in faults(tmp_path, text)


@pytest.mark.parametrize("result", ["Named", "Outer", "box_t", "text_t"])
def test_a_callback_cannot_return_a_hidden_pointer(tmp_path, result):
    text = f"""
        types:
          Named: {{struct: [const char* name]}}
          Outer: {{struct: [Named inner]}}
          box_t: {{handle: Box}}
          text_t: const char*
          F: {{callback: {result}()}}
        functions: [{{name: f, arguments: [F g]}}]
    """
    assert "nothing would keep the" in faults(tmp_path, text)


def test_a_callback_that_sets_its_successor(m):
    bus = m.Bus()

    def rearm(value):
        bus.chain(lambda value: rearm(value))
        return value

    bus.chain(rearm)
    assert [bus.fire(i) for i in range(500)] == list(range(500))
    assert len(gc.get_referents(bus)) < 5


def test_a_call_under_way_reaches_the_successor(m, unraisable):
    with m.Bus() as bus:
        calls = []
        bus.chain(lambda value: 0)
        bus.start()
        for _ in range(100):
            sum(range(20_000))
            bus.chain(lambda value: calls.append(value) or 0)
        wait_until(lambda: calls)
    assert not unraisable


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        ("void(double m, const double x[m])", "the length 'm' of the callback's 'x' is no integer"),
        ("void(const double x[m])", "nothing gives the dimension 'm'"),
        ("void(int x, int x)", "two parameters named 'x'"),
        ("void(int x)", "no callback of this function gives userdata_g"),
    ],
)
def test_a_faulty_callback_is_found_before_the_compiler_runs(tmp_path, signature, message):
    text = f"types: {{F: {{callback: '{signature}'}}}}\nfunctions: [{{name: f, arguments: [F g, CONSTANT userdata_g]}}]"
    assert message in faults(tmp_path, text)
