"""Memory that C owns: views, arrays that C supplies, structs with arrays as results, `allocate`, and C++ in `free`."""

import gc
import os
import threading
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from support import assert_no_leak, failing, module_fixture

pytestmark = pytest.mark.sanitized

m = module_fixture("handles/owned.yaml")


@pytest.fixture(autouse=True)
def frees_every_block(m):
    before = m.live()
    yield
    if m.live() != before:  # a traceback may hold the test's variables
        gc.collect()
    assert m.live() == before


@given(st.integers(0, 4), st.integers(0, 4))
def test_the_shapes_of_fields(m, rows, columns):
    grid, padded = m.Grid(rows, columns), np.arange(rows * (columns + 1.0)).reshape(rows, columns + 1)
    assert_array_equal(grid.padded, padded, strict=True)
    assert_array_equal(grid.transposed, padded.T, strict=True)
    for cells in (grid.cells, grid.packed):
        assert_array_equal(cells, padded[:, :columns], strict=True)
    assert_array_equal(grid.column(), padded[:, 0], strict=True)
    assert grid.points.tolist() == m.points_of(grid).tolist() == [(i, i / 2) for i in range(rows)]


def test_a_write_to_a_view_reaches_c_and_a_copy_refuses_it(m):
    grid = m.Grid(2, 2)
    grid.row(1)[0] = grid.cells[0, 1] = grid.corner[1] = grid.weights.x[0] = m.weights_of(grid).x[2] = 9
    grid.points["x"] = 7
    assert (grid.packed.tolist(), grid.origin, grid.few.tolist()) == ([[0, 9], [9, 4]], (1, 9), [5, 6])
    assert (grid.copied_weights.x.tolist(), m.points_of(grid)["x"].tolist()) == ([9, 1, 9], [7, 7])
    assert grid.raw() == bytes(8)
    copies = grid.padded, grid.packed, grid.copied_weights.x
    const_views = grid.transposed, grid.column(), m.weights_at(grid).x, m.constant().cells
    assert not any(array.flags.writeable for array in (*copies, *const_views))
    for view in const_views:
        with pytest.raises(ValueError, match="WRITEABLE"):
            view.flags.writeable = True


@pytest.mark.parametrize("name", ["rows", "step", "used", "cells", "weights"])
def test_an_array_and_its_lengths_cannot_be_set(m, name):
    with pytest.raises(AttributeError, match="not writable"):
        setattr(m.Grid(1, 1), name, 100)


def test_lengths_that_c_has_spoilt(m):
    grid = m.Grid(0, 2)
    grid.spoil(-1, 5)
    with pytest.raises(ValueError, match="a dimension of cells"):
        _ = grid.cells
    with pytest.raises(ValueError, match=r"few has the shape \(5,\), which does not suit its member of 8 bytes"):
        _ = grid.few
    grid.spoil(1, 0)
    with pytest.raises(RuntimeError, match=r"padded has the shape \(1, 3\), but is a null pointer"):
        _ = grid.padded


@pytest.mark.parametrize("view_of", [lambda grid: grid.row(0), lambda grid: grid.cells[0], lambda grid: grid.weights.x])
@pytest.mark.parametrize("ending", ["close", "eat", "drop"])
def test_a_slice_of_a_view_outlives_its_handle(m, view_of, ending):
    before, grid = m.live(), m.Grid(1, 3)
    part = view_of(grid)[1:]
    if ending != "drop":
        grid.close() if ending == "close" else m.eat(grid)
        assert grid.closed
    del grid
    assert part.tolist() == [1, 2] and m.live() > before
    del part
    assert m.live() == before


def test_a_handle_with_a_view_cannot_be_consumed(m):
    grid = m.Grid(1, 3)
    view = grid.cells
    with pytest.raises(ValueError, match="delete any view of its memory"):
        grid.hand_over()
    del view
    assert grid.hand_over().rows == 1


def test_a_view_holds_a_handle_that_its_own_call_made(m):
    before, cells = m.live(), m.grid_open()[0]
    assert cells.tolist() == [0, 1, 2] and m.live() > before


def test_a_view_in_a_cycle_is_collected(m):
    before, cycle = m.live(), [m.Grid(1, 3).cells]
    cycle.append(cycle)
    del cycle
    gc.collect()
    assert m.live() == before


@pytest.mark.parametrize("method", ["store", "replace"])
def test_a_handle_that_stores_its_own_view_is_freed(m, method):
    before, grid = m.live(), m.Grid(1, 3)
    getattr(grid, method)(grid.row(0))
    assert grid.stored().tolist() == [0, 1, 2]
    del grid
    assert m.live() == before


def test_a_view_outlives_the_replacement_of_a_stored_array(m):
    grid, first = m.Grid(1, 1), np.ones(3)
    assert grid.stored() is None
    grid.replace(first)
    view, first = grid.stored(), weakref.ref(first)
    grid.replace([2, 2, 2])
    assert view.tolist() == [1, 1, 1] and first() is not None
    view = grid.stored()
    assert view.tolist() == [2, 2, 2] and first() is None
    grid.replace([3, 3, 3])
    assert view.tolist() == [2, 2, 2]


def test_the_last_view_does_not_wait_for_a_call_on_another_thread(m):
    before, view = m.live(), m.Grid(1, 3).cells
    (has_started, say_started), (await_end, say_end) = pipes = os.pipe(), os.pipe()
    thread = threading.Thread(target=m.hold_turn, args=(say_started, await_end))
    thread.start()
    os.read(has_started, 1)
    del view
    os.write(say_end, b".")
    thread.join()
    for descriptor in sum(pipes, ()):
        os.close(descriptor)
    assert m.live() == before


def test_a_handle_that_is_lent_to_a_callback_gives_copies(m):
    kept = []
    m.lend_grid(lambda grid: kept.extend((grid.row(0), grid.cells[0], grid.weights.x)))
    assert [(array.tolist(), array.flags.writeable) for array in kept] == [([0, 1, 2], False)] * 3


def test_a_view_of_an_argument_holds_it(m):
    x = np.arange(3.0)
    view = m.tail(x)
    view[0] = 7
    assert x[1] == 7
    x = weakref.ref(x)
    assert x() is not None
    del view
    assert x() is None
    view, whole = m.output_tail(3)
    view[:] = 5
    assert whole.tolist() == [0, 5, 5]


def test_a_view_of_a_buffer_keeps_it_from_moving(m):
    memory = bytearray(24)
    view = m.tail(memoryview(memory).cast("d"))
    with pytest.raises(BufferError):
        memory.extend(bytes(1000))
    del view
    memory.extend(bytes(1000))


def test_a_view_of_what_the_call_made_for_an_argument(m):
    arrays = m.converted_tail([1, 2, 3]), m.last_row([[1, 2], [3, 4]]), m.y_of((1, 2.5)), m.letters("a" + "b")
    scratch = m.scratch_tail(3)
    m.converted_tail([7, 8, 9]), m.last_row([[0, 0], [0, 0]]), m.y_of((0, 0))  # these would use the same memory
    assert [array.tolist() for array in (*arrays, scratch)] == [[2, 3], [3, 4], [2.5], [97, 98], [0, 0]]
    assert not any(array.flags.writeable for array in arrays)


def test_a_view_of_static_memory(m):
    m.counters()[:] = 3, 4
    assert m.counters().tolist() == [3, 4]


def test_arrays_that_c_supplies(m):
    before, part = m.live(), m.supply(3)[1:]
    assert part.tolist() == [1, 2] and m.live() == before + 1
    assert m.supply(0).shape == m.supply_field(0).shape == (0,)
    assert m.supply_counted().tolist() == m.supply_field(3).tolist() == [0, 1, 2]
    assert m.supply_raw().tolist() == [[0, 2, 4], [1, 3, 5]]
    assert (m.supply_points().tolist(), m.supply_text()) == ([(0, 0), (3, 4)], b"ab")
    assert m.supply_points().dtype == m.Point.dtype
    assert m.supply_none(-5) is None


def test_an_array_that_c_fails_to_supply(m):
    with pytest.raises(RuntimeError, match="supply.. failed"):
        m.supply(-3)
    with pytest.raises(RuntimeError, match="left x null"):
        m.supply_nothing(2)
    with pytest.raises(TypeError, match="out"):
        m.supply(3, out=np.zeros(3))


def test_a_struct_with_arrays_as_a_result(m):
    before, vectors = m.live(), (m.vector_of(2), m.vector_new(2), m.vector_finish(0))
    assert m.live() == before
    assert [(type(vector), vector.n, vector.x.tolist()) for vector in vectors] == [(m.Vector, 2, [0, 1])] * 3
    assert vectors[0].x.flags.writeable
    with pytest.raises(RuntimeError, match="failed"):
        m.vector_finish(1)
    with pytest.raises(ValueError, match="a dimension of x"):
        m.vector_of(-1)


@pytest.mark.parametrize("scaled", [False, True])
def test_a_returned_struct_is_an_argument_again(m, scaled):
    sparse = m.sparse_new(3, scaled)
    assert sparse._fields == ("n", "p", "x", "scale", "name")
    assert (sparse.p.tolist(), sparse.x.tolist(), sparse.name) == ([0, 1, 2, 3], [0, 1, 2], "abc")
    assert sparse.scale.x.tolist() == [0, 1] if scaled else sparse.scale is None
    assert m.sparse_sum(sparse) == 3 + 2 * scaled


def test_free_may_name_an_argument(m):
    pool = m.Pool()
    assert (pool.take(2).tolist(), pool.lent) == ([0, 1], 0)


def test_allocate_and_free_with_a_parent(m):
    pool = m.Pool()
    with pytest.raises(ValueError, match="failed"):
        pool.block(-1)
    first, second = pool.block(1), pool.block(2)
    with pytest.raises(MemoryError, match="cannot allocate a Block for block"):
        pool.block(3)
    first.close()
    assert (pool.lent, second.number) == (1, 2)
    third = pool.block(3)
    pool.give_back(third)
    assert third.closed
    pool.close()
    second.close()


def test_nothing_leaks(m):
    grid, x = m.Grid(2, 2), np.ones(3)
    fail = failing(m.supply, RuntimeError, -2)

    def use():
        return grid.cells, grid.weights, m.tail(x), m.converted_tail([1, 2]), m.sparse_new(2, True), fail()

    assert_no_leak(use, grid, x, times=2000)


@given(st.integers(0, 3), st.integers(-3, 2))
def test_a_struct_with_strides_goes_back_to_c(m, rows, ld):
    padded = m.padded_of(rows, ld)
    assert padded.x.tolist() == [[6 + i * ld, 7 + i * ld] for i in range(rows)]
    if abs(ld) >= 2:  # else its rows overlap, and C may write to it
        assert [[m.padded_at(padded, i, j) for j in range(2)] for i in range(rows)] == padded.x.tolist()


def test_an_argument_must_have_the_declared_strides(m):
    x = np.arange(12.0).reshape(3, 4)
    assert m.padded_at((4, x[:, 1:3]), 2, 1) == x[2, 2] and m.padded_at((99, x[:1]), 0, 1) == 1
    with pytest.raises(ValueError, match=r"a.x must have a stride of 99 .* axis 0 \(strides \[a.ld, 1\]\), got 4"):
        m.padded_at((99, x), 1, 1)
    with pytest.raises(ValueError, match=r"stride of 1 .* axis 1 .* got 2"):
        m.padded_at((4, x[:, ::2]), 1, 1)


def test_a_result_is_read_by_the_member_that_takes_its_leading_dimension(m):
    columns = m.columns_new()
    assert columns.x.tolist() == [[0, 4, 8], [1, 5, 9]] and m.columns_at(columns, 1, 2) == 9


def test_a_nullable_array_comes_back_as_none(m):
    x = np.arange(3.0)
    assert m.weighted_same(m.weighted_same((x, None))).w is None
    assert m.weighted_same((x, 2 * x)).w.tolist() == [0, 2, 4]


def test_no_other_name_for_a_length_can_set_it(m):
    table = m.Table()
    for name in ("shape", "rows", "size", "length", "counts", "weight_count"):
        with pytest.raises(AttributeError):
            setattr(table, name, getattr(table, name))
    table.spare = 7
    assert table.counts == (4, 7) and not table.shape_view.flags.writeable


def test_what_lies_in_a_descriptor_is_copied(m):
    x = np.zeros(6)
    copies = m.shape_of(x.reshape(2, 3)), m.count_of(x), m.first_count([x]), m.opaque_count(x)
    m.shape_of(np.zeros((1, 1))), m.count_of(x[:1]), m.first_count([x[:1]])  # these would use the same memory
    assert [copy.tolist() for copy in copies] == [[2, 3], [6], [6], [6]]
    assert all(copy.flags.owndata and not copy.flags.writeable for copy in copies)
    m.opaque_data(x)[1] = 5
    assert x[1] == 5


def test_a_view_cannot_write_to_what_c_keeps_as_const(m):
    grid, x = m.Grid(1, 1), np.zeros(3)
    cursor = m.grid_cursor(grid)
    for store, kept in (grid.store, np.frombuffer(bytes(24))), (grid.replace, np.ones(3)), (grid.store_text, "a" * 24):
        store(kept)
        assert not grid.unlocked().flags.writeable and not m.cursor_stored(cursor).flags.writeable
    grid.store_writable(x)
    grid.unlocked()[0] = grid.row(0)[0] = 4
    assert x[0] == 4


def test_a_view_holds_an_array_that_a_parent_keeps(m):
    grid, first = m.Grid(1, 1), np.ones(3)
    grid.replace(first)
    view, first = m.cursor_stored(m.grid_cursor(grid)), weakref.ref(first)
    grid.replace([2, 2, 2])
    assert first() is not None and view.tolist() == [1, 1, 1]
    del view
    assert first() is None


def test_a_handle_that_c_leaves_in_a_member(m):
    before = m.live()
    with m.open_pool(0) as pool:
        assert pool.lent == 0 and m.live() == before + 1
    assert m.open_pool(-1) is None
    with pytest.raises(RuntimeError):
        m.open_pool(1)
    assert m.live() == before
