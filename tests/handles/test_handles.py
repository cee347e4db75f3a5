"""Handles wrap C pointers in Python objects, which free them exactly once."""

import array
import copy
import gc
import inspect
import pathlib
import random
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support import SANITIZED, assert_no_leak, failing, module_fixture

pytestmark = [pytest.mark.each_python, pytest.mark.sanitized]

m = module_fixture("handles/library.yaml")


@pytest.fixture(autouse=True)
def everything_is_freed(m):
    gc.collect()
    m.take_log()
    before = m.live()
    yield
    gc.collect()
    assert m.live() == before


def test_a_handle_is_a_class(m):
    node = m.Node(id=3)
    assert (type(node), node.id(), m.id_of(node), m.id_of(None)) == (m.Node, 3, 3, -1)
    assert (str(inspect.signature(m.Node)), m.Node.__doc__) == ("(id, parent=None)", "A node of a tree.")
    assert not hasattr(m, "node_new")
    for function in (m.File, lambda: copy.copy(node), lambda: object.__new__(m.Node)):
        with pytest.raises(TypeError):
            function()


def test_close_with_and_collection_each_free_once(m):
    first = m.Node(1)
    first.close(), first.close()
    with m.Node(2) as second:
        assert not second.closed
    m.Node(3)
    assert (m.take_log(), first.closed, second.closed) == ("123", True, True)
    del first, second
    assert m.take_log() == ""


def test_closed_and_foreign_handles(m):
    with m.Node(1) as node:
        pass
    for function in (node.id, lambda: m.id_of(node)):
        with pytest.raises(ValueError, match="must be an open Node, got a closed one"):
            function()
    with pytest.raises(ValueError, match="closed"), node:
        pass
    with m.fopen(__file__) as file, pytest.raises(TypeError, match="n must be a library.Node, got File"):
        m.id_of(file)


def test_a_null_result(m):
    assert m.maybe_node(-1) is None
    with pytest.raises(RuntimeError, match=r"Node\(\): node_new returned a null pointer"):
        m.Node(-1)
    with pytest.raises(TypeError, match=r"Node\(\): id must be an integer"):
        m.Node("one")


@pytest.mark.parametrize(
    "let_go", [lambda m, node: None, lambda m, node: node.close(), lambda m, node: m.destroy(node)]
)
def test_a_parent_outlives_its_children(m, let_go):
    parent = m.Node(1)
    children = [m.Node(2, parent), m.Node(3, parent)]
    let_go(m, parent)
    del parent
    children.pop()
    assert (m.take_log(), children[0].parent().id()) == ("3", 1)
    children[0].close()
    assert m.take_log() == "21"


def test_a_long_chain_is_freed_without_recursion(m):
    node, before = None, m.live()
    for _ in range(200_000):
        node = m.Node(0, node)
    node.close()
    assert m.live() == before


def test_a_borrowed_handle_keeps_its_source_and_frees_nothing(m):
    borrowed = m.Node(2, m.Node(1)).parent()
    assert (borrowed.id(), borrowed.parent(), m.take_log()) == (1, None, "")
    with pytest.raises(ValueError, match="borrowed"):
        m.destroy(borrowed)
    borrowed.close()
    assert m.take_log() == "21"


def test_keep_alive_holds_the_memory_that_c_was_given(m):
    node, data = m.Node(0), bytearray(np.array([5.0]).tobytes())
    node.watch([7.0] * 100)
    assert [np.ones(100).sum(), node.first()] == [100, 7]
    node.watch(memoryview(data).cast("d"))
    with pytest.raises(BufferError):
        data.append(0)
    assert node.first() == 5
    node.close()
    data.append(0)


@pytest.mark.parametrize("make", [lambda x: array.array("d", [x]), lambda x: np.array([x], float)])
def test_a_setter_holds_each_array_once(m, make):
    node, arrays = m.Node(0), [make(x) for x in range(20)]
    assert_no_leak(lambda: [node.watch(array) for array in arrays], *arrays, times=2000)
    assert node.first() == 19


def test_keep_alive_holds_the_text_in_a_list_of_structs(m):
    labels = [f"{i}/" + "label" * 20 for i in range(50)]
    with m.Node(0) as node:
        node.draw([((0, 0), (1, 1), "red", pathlib.PurePosixPath(label)) for label in labels])
        reused = [b"x" * len(label) for label in labels * 20]
        assert [m.label_of(i) for i in range(50)] == labels and reused


def test_a_cycle_through_a_kept_object_is_collected(m):
    class Values(list):
        pass

    node, values = m.Node(4), Values([1.0])
    node.watch(values)
    values.node, gone = node, weakref.ref(node)
    del node, values
    gc.collect()
    assert (gone(), m.take_log()) == (None, "4")


def test_consumes(m):
    owner, child = m.Node(1), m.Node(2, m.Node(3))
    with pytest.raises(ValueError, match="still in use"):
        owner.adopt(owner)
    owner.adopt(child)
    assert child.closed
    del child
    assert m.take_log() == ""
    owner.close()
    assert m.take_log() == "213"


def test_wrapping_the_free_function_consumes(m):
    node = m.Node(1)
    child = m.Node(2, node)
    with pytest.raises(ValueError, match="still in use"):
        m.destroy_with_status(node)  # it cannot wait, since it has a result to give
    assert (m.destroy_with_status(child), m.destroy(node), node.closed, m.take_log()) == (0, None, True, "21")
    with pytest.raises(ValueError, match="closed"):
        m.destroy(node)


def test_a_declared_close_replaces_the_built_in_one(m, tmp_path):
    with m.fopen(tmp_path / "a", "w") as file:
        file.puts("text")
    assert ((tmp_path / "a").read_text(), file.close()) == ("text", None)
    with pytest.raises(OSError, match="cannot close"), m.fopen("/dev/full", "w") as file:
        file.puts("text")


def test_closing_from_a_callback_waits_for_the_call(m):
    node = m.Node(5)
    assert node.visit(lambda: (node.id(), node.close())) == 5
    assert m.take_log() == "5"
    node = m.Node(6)
    with pytest.raises(ValueError, match="still in use"):
        node.visit(lambda: m.destroy_with_status(node))


def test_close_takes_its_turn(m):
    node, inside, order = m.Node(7), threading.Event(), []
    closer = threading.Thread(target=lambda: (inside.wait(), node.close(), order.append("closed")))
    closer.start()
    node.visit(lambda: (inside.set(), closer.join(0.05), order.append("visited")))
    closer.join()
    assert (order, m.take_log()) == (["visited", "closed"], "7")


def test_eight_threads_call_and_close_shared_handles(m):
    nodes = [m.Node(0) for _ in range(3)]

    def hammer(seed):
        rng, clashes, done = random.Random(seed), 0, 0
        for _ in range(400):
            a, b = rng.randrange(3), rng.randrange(3)
            try:
                clashes += nodes[a].work(nodes[b], 10)
                done += 1
                if rng.random() < 0.1:
                    old, nodes[a] = nodes[a], m.Node(0, nodes[b])
                    rng.choice([m.Node.close, m.destroy])(old)
            except ValueError as error:
                assert "closed" in str(error)
        return clashes, done

    with ThreadPoolExecutor(8) as pool:
        clashes, done = map(sum, zip(*pool.map(hammer, range(8)), strict=True))
    assert clashes == 0
    assert done > 1000


def test_create_fail_and_free_cycles_leave_memory_flat(m):
    failures = [
        failing(m.Node, ValueError, 13),
        failing(m.open_node, m.OpenError, -1),
        failing(m.squares, RuntimeError, 13),
    ]

    def cycle():
        with m.Node(0, m.open_node(0)) as node:
            node.watch([1.0])
        for failure in failures:
            failure()

    assert_no_leak(cycle, m.Node, m.OpenError, times=500 if SANITIZED else 100_000)
