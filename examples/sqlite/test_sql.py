"""The bindings of SQLite, against the standard library's `sqlite3`."""

import gc
import sqlite3
import weakref
from pathlib import Path

import pytest

from support import assert_no_leak, example_fixture, failing

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent
sql = example_fixture(HERE / "sql.yaml", "libsqlite3-dev")
TABLE = "create table t(x); insert into t values (1), (2.5), ('ünï'), (x'00ff'), (x''), (null), (9007199254740993)"
COUNTING = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000) select sum(i) from n"


@pytest.fixture
def connections(sql):
    ours, theirs = sql.Connection(":memory:"), sqlite3.connect(":memory:")
    ours.exec(TABLE)
    theirs.executescript(TABLE)
    yield ours, theirs
    theirs.close()


def rows(connection, query):
    found = []
    connection.exec(query, lambda values, names: found.append(tuple(values)) or 0)
    return found


def on_values(function):
    def adapter(context, values):
        result = function(
            *(None if value.type().name == "null" else getattr(value, value.type().name)() for value in values)
        )
        if result is not None:
            context.result(result)

    return adapter


@pytest.mark.parametrize("function", [repr, lambda x: x, lambda x: x and x * 2])
def test_functions_agree_with_the_standard_library(connections, function):
    ours, theirs = connections
    ours.create_function("f", 1, on_values(function))
    theirs.create_function("f", 1, function)
    query = "select quote(f(x)), typeof(f(x)) from t"
    assert rows(ours, query) == theirs.execute(query).fetchall()


def test_rows_are_lists_of_text(connections):
    ours, theirs = connections
    query, seen = "select cast(x as text) as x, typeof(x) as kind from t where typeof(x) != 'blob'", []
    ours.exec(query, lambda values, names: seen.append((names, values)) or 0)
    assert seen == [(["x", "kind"], list(row)) for row in theirs.execute(query)]


def test_a_progress_handler_is_called_as_often_and_can_interrupt(sql, connections):
    ours, theirs = connections
    calls = {"ours": [], "theirs": []}
    ours.set_progress_handler(lambda: calls["ours"].append(1) or 0, 100)
    theirs.set_progress_handler(lambda: calls["theirs"].append(1) or 0, 100)
    assert int(rows(ours, COUNTING)[0][0]) == theirs.execute(COUNTING).fetchone()[0]
    assert len(calls["ours"]) == pytest.approx(len(calls["theirs"]), rel=0.2)  # the two may be other releases
    ours.set_progress_handler(lambda: 1, 100)
    with pytest.raises(sql.Error, match="interrupted"):
        ours.exec(COUNTING)
    ours.set_progress_handler(None, 0)
    ours.exec(COUNTING)


def test_an_exception_undoes_the_statement_and_reaches_the_caller(connections):
    ours, _ = connections
    ours.create_function("broken", 0, lambda context, values: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ours.exec("insert into t values (broken())")
    assert rows(ours, "select count(*) from t") == [("7",)]


def test_values_close_when_the_function_returns(connections):
    ours, kept = connections[0], []
    ours.create_function("keep", 1, lambda context, values: kept.extend([context, *values]))
    ours.exec("select keep(1)")
    with pytest.raises(ValueError, match="must be an open Value"):
        kept[1].integer()
    assert kept[0].closed


def test_a_function_may_close_its_connection(sql):
    connection = sql.Connection(":memory:")
    connection.create_function("quit", 0, lambda context, values: connection.close())
    assert rows(connection, "select quit(), 1 union all select quit(), 2") == [(None, "1"), (None, "2")]
    assert connection.closed


def test_a_cycle_through_a_function_is_collected(sql):
    def make():
        connection = sql.Connection(":memory:")
        connection.create_function("f", 0, lambda context, values: connection)
        return weakref.ref(connection)

    alive = make()
    gc.collect()
    assert alive() is None


def test_nothing_leaks(sql, connections):
    ours, function = connections[0], on_values(abs)

    def use():
        ours.create_function("f", 1, function)
        ours.set_progress_handler(lambda: 0, 5)
        rows(ours, "select f(-1)")

    assert_no_leak(use, function, ours, times=2000)
    assert_no_leak(failing(ours.exec, sql.Error, "select " + "nonsense" * 50))


def test_the_demo(sql, run_demo):
    assert run_demo(HERE) == "{'divisor': '6'}\n"
