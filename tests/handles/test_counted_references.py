"""Handles of a library that counts references."""

import pytest

import cwrap.testing
from support import faults

TYPES = """
code: |
  struct Thing { int count; };
  static Thing only;
  static Thing* thing_ref(Thing* thing) { return thing->count++, thing; }
  static void thing_unref(Thing* thing) { thing->count--; }
  static Thing* thing_new() { return thing_ref(&only); }
  static Thing* thing_peek() { return &only; }
  static Thing* thing_same(Thing* thing) { return thing; }
  static Thing* thing_ref_first(Thing** things) { return thing_ref(*things); }
  static int count() { return only.count; }
types:
  Thing*: {handle: Thing, free: thing_unref}
"""
FUNCTIONS = """
functions:
  - {name: count, return: int, arguments: []}
  - {name: thing_new, constructor: true, return: Thing*, arguments: []}
  - {name: peek, cname: thing_peek, return: {type: Thing*, borrowed: true}, arguments: []}
  - {name: ref, cname: thing_ref, return: &new {type: Thing*, borrowed: false}, arguments: [&self {arg: Thing* self, keep_alive: false}]}
  - {name: ref_with_free, cname: thing_ref, return: {type: Thing*, free: thing_unref}, arguments: [*self]}
  - {name: ref_and_fail, cname: thing_ref, return: *new, raises: {when: result}, arguments: [*self]}
  - {name: ref_first, cname: thing_ref_first, return: *new, arguments: [{arg: Thing* things, list: 1, keep_alive: false}]}
  - {name: same, cname: thing_same, return: {type: Thing*, borrowed: true}, arguments: [Thing* self]}
"""


@pytest.fixture(scope="module")
def m():
    return cwrap.testing.build(TYPES + FUNCTIONS)


def test_one_object_holds_one_reference(m):
    with m.Thing() as thing:
        for result in (thing.ref(), thing.ref_with_free(), m.ref_first([thing]), thing.same()):
            assert result is thing
        assert m.count() == 1
    assert m.count() == 0


def test_a_failed_call_gives_its_reference_back(m):
    with m.Thing() as thing, pytest.raises(RuntimeError):
        thing.ref_and_fail()
    assert m.count() == 0


def test_a_reference_to_a_borrowed_handle_is_owned(m):
    with m.peek().ref():
        assert m.count() == 1
    assert m.count() == 0


def test_the_declaration_must_say_whether_the_result_counts(tmp_path):
    function = "functions: [{name: thing_ref, return: Thing*, arguments: [{arg: Thing* self, keep_alive: false}]}]"
    said = faults(tmp_path, TYPES + function)
    assert "m.yaml:13:" in said and "thing_unref counts references" in said and "`borrowed: false`" in said
