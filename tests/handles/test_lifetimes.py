"""What a handle holds, which object a result is, and what becomes of a `free` that fails."""

import errno
import gc
import re
import sys
import weakref

import numpy as np
import pytest

from support import assert_no_leak, failing, faults, generated, module_fixture

pytestmark = [pytest.mark.oldest_python, pytest.mark.free_threaded, pytest.mark.sanitized]

m = module_fixture("handles/lifetimes.yaml")


@pytest.fixture(autouse=True)
def empty_log(m):
    gc.collect()
    m.freed()


@pytest.fixture
def unraisable(monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda event: seen.append(event.exc_value))
    return seen


def reuse_freed_memory():
    return [np.full(1, -1.0) for _ in range(100)]


def full_file(m):
    file = m.File("/dev/full", "w")
    file.write("text")
    return file


def leave_with(handle):
    with handle:
        pass


@pytest.mark.parametrize(
    "end", [lambda m, file: file.close(), lambda m, file: leave_with(file), lambda m, file: m.fclose(file)]
)
def test_a_file_that_cannot_be_flushed_raises(m, end):
    file = full_file(m)
    with pytest.raises(OSError, match="fclose failed with result -1") as caught:
        end(m, file)
    assert (caught.value.errno, file.closed, file.close()) == (errno.ENOSPC, True, None)


def test_a_failure_at_collection_is_unraisable(m, unraisable):
    full_file(m)
    with pytest.raises(ZeroDivisionError):
        [m.Db(-2), 1 / 0]
    assert [type(error) for error in unraisable] == [OSError, RuntimeError]


def test_only_a_negative_result_is_a_failure(m):
    assert (m.Db(1).close(), m.ClosedJob(1).close(), m.db_free(m.Db(-1))) == (None, 1, -1)
    job = m.ClosedJob(1)
    assert (job.close(), job.close()) == (1, None)
    for handle in (m.Db(-2), m.db_open(-2), m.ClosedJob(-2)):
        with pytest.raises(RuntimeError, match=r"failed with result -2.*`raises: \[\]`"):
            leave_with(handle)


def test_the_type_may_give_another_rule_or_none(m):
    assert m.Job(-1).close() is m.QuietJob(-1).close() is None
    with pytest.raises(m.JobError, match="ended with 3"):
        m.Job(3).close()
    assert_no_leak(failing(lambda: m.Job(3).close(), m.JobError), times=1000)


def test_the_last_child_raises_the_failure_of_its_parent(m):
    with m.Db(-1) as db:
        cursor = m.cursor_new(db)
    with pytest.raises(RuntimeError, match="db_free failed"):
        cursor.close()
    assert m.freed() == "cd"


@pytest.mark.parametrize("make", [lambda m: m.cursor_new(m.Db(7)), lambda m: m.cursor_over([m.Db(7)])])
def test_a_new_handle_holds_those_of_other_types(m, make):
    cursor = make(m)
    assert (m.freed(), cursor.status()) == ("", 7)
    del cursor
    assert m.freed() == "cd"


def test_keep_alive_false_holds_nothing(m):
    held = m.cursor_detached(m.Db()), m.Db().copy()
    assert (m.freed(), held[1].closed) == ("dd", False)


def test_a_result_that_equals_a_handle_of_the_call_is_that_object(m):
    db = m.Db()
    assert db.use([4.0]) is m.db_last([m.Db(), db]) is db
    reuse_freed_memory()
    assert (m.freed(), db.first()) == ("d", 4)
    with pytest.raises(RuntimeError):
        db.use([5.0], fails=True)
    assert m.freed() == ""
    first, second = m.cursor_twice()
    assert first is second
    del db, first, second
    assert m.freed() == "dc"


def test_one_address_under_two_classes_is_freed_once(m):
    table = m.Db().table()
    assert (type(table), m.freed()) == (m.Table, "")
    del table
    assert m.freed() == "d"


def test_what_is_stored_outlives_a_borrowed_result(m):
    db, values = m.Db(), np.ones(1)
    alive = weakref.ref(values)
    db.other(values)
    del values
    assert alive() is not None
    db.close()
    assert alive() is None


def test_each_of_two_results_holds_the_converted_copy(m):
    first, second = m.cursor_pair([6.0])
    first.close()
    assert (m.freed(), second.first()) == ("", 6)
    second.close()
    assert m.freed() == "cc"


def test_a_consumed_child_leaves_nothing_in_its_parent(m):
    db, other = m.Db(), m.Db()
    assert_no_leak(lambda: (m.db_finish(db, m.cursor_new(db)), m.db_finish(db, m.cursor_new(other))), db, other)
    m.freed()
    db.close(), other.close()
    assert m.freed() == "dd"


@pytest.mark.parametrize("given", [[3.0], np.full(1, 3, "f4"), None])
def test_keep_alive_holds_a_copy_that_is_returned(m, given):
    db = m.Db()
    copy = db.fill(given)
    alive, expected = weakref.ref(copy), copy[0]
    del copy
    assert alive() is not None and db.first() == expected == (0 if given is None else 3)
    db.close()
    assert alive() is None


def test_keep_alive_holds_a_copy_under_a_condition(m):
    db = m.Db()
    db.fill_scratch([8.0])
    assert reuse_freed_memory() and db.first() == 8


def test_a_handle_in_its_own_kept_list_is_freed(m):
    db = m.Db()
    db.link([db, m.Db(), db])
    db.relink([db.other([0.0])])
    assert m.freed() == ""
    del db
    assert m.freed() == "dd"


def test_latest_holds_one_object_for_each_pointer(m):
    db, arrays = m.Db(), [np.ones(1) for _ in range(6)]
    alive = [weakref.ref(array) for array in arrays]
    while arrays:
        db.table().set(arrays.pop(0))
        db.other([0.0]).set(arrays.pop(0))
    assert [array() is not None for array in alive] == [False] * 4 + [True] * 2


def test_latest_keeps_the_callback_that_c_took_through_failed_calls(m):
    db, refused = m.Db(), [lambda value: -1 for _ in range(300)]
    alive = [weakref.ref(hook) for hook in refused]
    db.set_hook(lambda value: value + 1, 0)
    while refused:
        failing(db.set_hook, RuntimeError, refused.pop(), 1)()
        assert m.db_run_hook(1) == 2
    db.set_hook(lambda value: value + 2, 0)
    assert (m.db_run_hook(1), [hook() for hook in alive]) == (3, [None] * 300)


def refuses_changes(db):
    assert db.store == (1, 2, 3) == db.copy().store
    with pytest.raises(TypeError, match="status cannot be set: this Db is read-only"):
        db.status = 1
    with pytest.raises(TypeError, match="self is a read-only Db.*declare the argument `const`"):
        db.clear()
    return 1


def test_a_handle_that_came_as_const_is_read_only(m):
    assert refuses_changes(m.db_constant()) and m.db_visit(refuses_changes)
    with pytest.raises(TypeError, match=r"all\[0\] is a read-only Db"):
        m.db_last([m.db_constant()])
    owned = m.db_constant().frozen()
    assert refuses_changes(owned) and m.db_free(owned) == 0


def test_array_fields_need_no_struct_and_take_bytes(m):
    db = m.Db()
    db.store, db.key = (1, 2, 3), b"\0k\xffy"
    assert (db.store, bytes(db.key)) == ((1, 2, 3), b"\0k\xffy")
    with pytest.raises(TypeError, match="store must be a sequence of 3"):
        db.store = b"abc"


def test_a_borrowed_array_is_a_view(m):
    db = m.Db()
    db.store = 1, 2, 3
    view = db.view()
    view[0] = 4
    assert db.store == (4, 2, 3)


def test_a_python_object_is_freed_when_the_call_fails(m):
    given = object()
    assert m.again(given, False) is m.again_through(given, 0) is given
    for function in (m.again, m.again_through):
        assert_no_leak(failing(function, RuntimeError, given, True), given, times=100)


@pytest.mark.parametrize(
    ("keys", "function", "message"),
    [
        (
            "",
            "return: H*, arguments: [H* h]",
            "does the new H go on using 'h'.*`keep_alive: true`.*`keep_alive: false`",
        ),
        ("", "arguments: [{arg: H* made, output: true}, const H* self]", "go on using 'self'"),
        ("", "return: H*, arguments: [{arg: H* all, list: 2}]", "go on using 'all'"),
        ("raises: {when: result, type: Eror}", "", "unknown exception 'Eror'"),
        ("raises: {when: result, message: '{arg_self->why}'}", "", "the handle is gone"),
        ("raises: {when: result, keep_result: true}", "", "returns nothing"),
    ],
)
def test_faults(tmp_path, keys, function, message):
    text = f"types: {{H*: {{handle: H, free: end, {keys}}}}}\nfunctions: [{{name: f, {function}}}]"
    assert re.search(rf"(?s)m\.yaml:\d:\d+: error: .*{message}", faults(tmp_path, text))


def test_a_parent_that_keeps_its_child_must_be_declared(tmp_path):
    text = """
        types: {World*: {handle: World, free: world_free}, Body*: {handle: Body, free: body_free}}
        functions:
          - {name: body_new, return: Body*, arguments: [{arg: World* world%s}]}
          - {name: add, arguments: [World* self, {arg: Body* body, keep_alive: true}]}
    """
    assert "m.yaml:3:" in (said := faults(tmp_path, text % ""))
    assert "the new Body would hold 'world', and add() makes a World keep a Body" in said
    assert "wrap_body_new" in generated(tmp_path, text % ", keep_alive: false")
