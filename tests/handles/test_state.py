"""Handles that cwrap allocates, `fields`, `keep_alive: latest`, `free` on text, and handles that a callback is lent."""

import warnings
import weakref

import numpy as np
import pytest

from support import assert_no_leak, failing, module_fixture

pytestmark = [pytest.mark.oldest_python, pytest.mark.free_threaded, pytest.mark.sanitized]

m = module_fixture("handles/state.yaml")


def test_an_allocated_handle_is_zeroed_never_moves_and_is_ended_once(m):
    before = m.count_of("e")
    with m.Counter(2) as counter:
        counter.add(3)
        assert counter.total == 5
    m.Counter().end()
    m.Counter()
    assert m.count_of("e") == before + 3
    assert_no_leak(lambda: (m.Counter(), m.Counter().end()))


def test_it_is_ended_only_if_the_call_succeeded(m):
    before = m.count_of("i") - m.count_of("e")
    assert_no_leak(failing(m.Counter, RuntimeError, -1))
    with warnings.catch_warnings(action="error"), pytest.raises(RuntimeWarning):
        m.Counter(13)
    assert m.count_of("i") - m.count_of("e") == before


def test_fields_are_attributes(m):
    counter = m.Counter()
    assert (counter.scale, counter.note, counter.name, counter.table) == (0, None, "", ((0, 0), (0, 0)))
    counter.scale, counter.small, counter.name, counter.table, counter.pair = (
        1.5,
        7,
        "abc",
        np.eye(2, dtype=int),
        (1, 2),
    )
    counter.name = "xy"
    counter.add(1)
    assert (counter.scale, counter.small, counter.note, counter.name) == (1.5, 7, "added", "xy")
    assert (counter.table, counter.pair) == (((1, 0), (0, 1)), m.Pair(1, 2))
    assert_no_leak(lambda: setattr(counter, "table", counter.table), counter)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("total", 1, AttributeError),
        ("small", 8, OverflowError),
        ("scale", "1", TypeError),
        ("name", "abcd", ValueError),
        ("table", [[5, 5], [5, "5"]], TypeError),
    ],
)
def test_a_refused_value_leaves_the_field_as_it_was(m, name, value, error):
    counter = m.Counter()
    counter.small = 3
    before = getattr(counter, name)
    with pytest.raises(error, match=name):
        setattr(counter, name, value)
    with pytest.raises(AttributeError):
        delattr(counter, name)
    assert getattr(counter, name) == before


def test_a_closed_handle_has_no_fields(m):
    counter = m.Counter()

    class Closing:
        def __float__(self):
            counter.close()
            return 1.0

    counter.scale = Closing()
    with pytest.raises(ValueError, match="a closed Counter has no total"):
        _ = counter.total


def test_latest_holds_only_the_last_that_c_took(m):
    counter, arrays = m.Counter(), [np.full(1, float(i)) for i in range(3)]
    alive = [weakref.ref(array) for array in arrays]
    counter.use(arrays.pop(0))
    counter.use(arrays.pop(0))
    assert [ref() is not None for ref in alive] == [False, True, True]
    with pytest.raises(RuntimeError):
        counter.use(arrays.pop(0), fails=1)
    assert counter.first() == 1
    counter.use(None)
    assert [ref() for ref in alive] == [None] * 3
    assert_no_leak(lambda: counter.use(np.ones(1)), counter)


def test_text_is_freed_once_it_is_copied(m):
    assert m.describe(0) == "described"
    with pytest.raises(RuntimeError, match="described"):
        m.describe(1)
    assert m.count_of("t") == 0


def test_lent_handles_and_what_is_borrowed_from_them_close(m):
    kept, ended = [], m.count_of("e")

    def each(one, others, names):
        kept.extend([one, others[0], one.view().view()])
        assert (others[1], names) == (None, ["second", None])
        return 10 * kept[2].total + others[0].total

    assert m.visit(each) == 12
    assert all(handle.closed for handle in kept)
    with pytest.raises(ValueError, match="closed"):
        kept[2].add(1)
    with pytest.raises(ValueError, match="borrowed"):
        m.visit(lambda one, *_: one.end())
    assert m.count_of("e") == ended
    assert_no_leak(lambda: m.visit(lambda *_: 0))


def test_a_list_of_handles(m):
    counters = [m.Counter(1), m.Counter(20)]
    assert m.counter_sum([*counters, counters[0]]) == 22
    assert_no_leak(lambda: m.counter_sum(counters), *counters)
    counters[1].close()
    with pytest.raises(ValueError, match=r"counters\[1\] must be an open Counter"):
        m.counter_sum(counters)
    with pytest.raises(TypeError, match=r"counters\[0\] must be a state.Counter, got Bus"):
        m.counter_sum([m.Bus()])


def test_a_borrowed_result_may_be_one_of_the_handles_of_a_list(m):
    counters, ends = [m.Counter(7)], m.count_of("e")
    picked = m.counter_pick(counters)
    assert picked is counters.pop()
    assert (picked.total, m.count_of("e")) == (7, ends)
    del picked
    assert m.count_of("e") == ends + 1


def test_what_is_set_through_a_borrowed_handle_lasts_as_long_as_its_pointer(m):
    counter, data, ends = m.Counter(), np.full(1, 4.0), m.count_of("e")
    watch = weakref.ref(data)
    counter.view().use(data)
    del data
    assert watch() is not None and counter.first() == 4
    counter.view().follow(counter.view())
    counter.close()
    assert watch() is None and m.count_of("e") == ends + 1


def test_a_lent_handle_cannot_be_kept(m):
    with pytest.raises(ValueError, match="other cannot be kept: it lasts only until its callback returns"):
        m.visit(lambda one, *_: m.Counter().follow(one))
    picked = []
    m.visit(lambda one, *_: picked.append(m.counter_pick([one])) or 0)
    assert picked[0].closed


@pytest.mark.parametrize(("start", "freed"), [(1, 1), (-1, 0)])
def test_a_callback_that_raises_does_not_undo_a_successful_start(m, start, freed):
    ends = m.count_of("e")
    with pytest.raises(ZeroDivisionError):
        m.counter_ask(start, lambda _: 1 // 0)
    assert m.count_of("e") == ends + freed
