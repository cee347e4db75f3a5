"""`list` of text, numbers, enums, structs and arrays."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from support import assert_no_leak, failing, module_fixture

pytestmark = pytest.mark.sanitized

m = module_fixture("arrays/lists.yaml")


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"))))
def test_text_is_ended_by_a_null(m, texts):
    assert m.letters(texts) == m.old_letters(tuple(texts)) == len("".join(texts).encode())


def test_what_a_list_of_text_takes(m):
    assert (m.letters(), m.letters(None), m.letters([b"ab", Path("c")])) == (-1, -1, 3)
    with pytest.raises(TypeError, match="argv must be a list or a tuple, got str"):
        m.letters("abc")
    with pytest.raises(TypeError, match=r"argv\[1\] must be a str"):
        m.letters(["a", 1])
    items = ["a", Path("b")]
    assert_no_leak(lambda: m.letters(items), items, *items)
    assert_no_leak(failing(m.letters, ValueError, [*items, "\0"]), *items)


def test_a_list_that_changes_meanwhile_is_read_as_it_was(m):
    class Clearing:
        def __fspath__(self):
            items.clear()
            return "ab"

    items = ["x" * 1000, Clearing(), "y" * 1000]
    assert m.letters(items) == 2002


def test_integers_may_size_an_output(m):
    assert_array_equal(m.fill((2, np.int8(3))), np.arange(6).reshape(2, 3))
    with pytest.raises(ValueError, match="size has 3 items, expected 2"):
        m.fill([1, 2, 3])
    with pytest.raises(IndexError, match=r"size\[1\] must be at least 0 and below 100, got -1"):
        m.fill([1, -1])
    with pytest.raises(OverflowError, match=r"size\[0\] must fit int32"):
        m.first_of([2**31])
    with pytest.raises(IndexError, match="size has no item 0"):
        m.first_of([])


def test_enums_and_structs(m):
    assert m.dot(["plus", m.Sign.minus], [(5, 0), m.Point(2, 0)]) == 3
    with pytest.raises(ValueError, match="points has 1 item, expected k=2"):
        m.dot(["plus", "plus"], [(5, 0)])


@given(st.lists(st.integers(0, 5), max_size=6), st.sampled_from(["f4", "f8"]))
def test_each_array_has_its_own_length(m, lengths, dtype):
    p, g = [np.ones(n, dtype) for n in lengths], [np.arange(n, dtype=dtype) for n in lengths]
    m.step(p, g, 0.5)
    assert [array.tolist() for array in p] == [(1 - array / 2).tolist() for array in g]


def test_errors_name_the_item(m):
    p = [np.ones(2), np.ones(3)]
    with pytest.raises(ValueError, match=r"g\[1\] has shape \(4,\), expected \(n=3,\)"):
        m.step(p, [np.ones(2), np.ones(4)], 1)
    with pytest.raises(ValueError, match="g has 1 item, expected k=2"):
        m.step(p, [np.ones(2)], 1)
    with pytest.raises(ValueError, match=r"g\[0\] must be C-contiguous"):
        m.step(p, [np.ones(4)[::2], np.ones(3)], 1)
    with pytest.raises(ValueError, match=r"g\[0\] has shape \(2, 1\).* as in p"):
        m.step_any_rank([np.ones((1, 2))], [np.ones((2, 1))], 1)
    assert [array.tolist() for array in p] == [[1, 1], [1, 1, 1]]


def test_written_items_must_not_overlap(m):
    whole, g = np.ones(6), np.ones(3)
    m.step([whole[:3], whole[3:]], [g, g], 1)
    with pytest.raises(ValueError, match=r"p\[0\] is written to, so it must not overlap p\[1\]"):
        m.step([whole[:3], whole[2:5]], [g, g], 1)
    with pytest.raises(ValueError, match=r"y is written to, so it must not overlap x\[1\]"):
        m.total([g, whole[:3]], out=whole[2:5])
    many = list(np.ones((100_000, 3)))
    m.step(many, [g] * len(many), 1)  # the readers all overlap, and are not compared with each other
    assert many[-1].tolist() == [0, 0, 0]


def test_the_columns_of_a_wide_matrix_are_not_compared_in_pairs(m):
    matrix = np.zeros((2, 100_000))
    m.touch(list(matrix.T[:, :, None]))
    assert matrix[0].all()


@given(st.lists(st.tuples(*[st.integers(0, 5)] * 4, st.sampled_from([1, 2, -1])), max_size=2), st.randoms())
def test_overlap_among_many_tiles_is_numpys(m, others, random):
    matrix = np.zeros((12, 40))
    tiles = [matrix[i : i + 4, j : j + 3] for i in range(0, 12, 4) for j in range(0, 39, 3) if random.random() < 0.7]
    tiles += [matrix[2 * i : 2 * i + rows, 7 * j : 7 * j + columns][::step] for i, j, rows, columns, step in others]
    random.shuffle(tiles)
    if any(np.shares_memory(a, b) for a, b in itertools.combinations(tiles, 2)):
        with pytest.raises(ValueError, match="must not overlap"):
            m.touch(tiles)
    else:
        m.touch(tiles)
        assert matrix.sum() == sum(array.size > 0 for array in tiles)


@given(st.randoms(), st.integers(0, 2))
def test_overlap_among_columns_with_mixed_strides_is_numpys(m, random, strays):
    matrix = np.zeros((12, 60))
    parts = [matrix[random.randrange(3) : 10 : random.choice([1, 2, 3]), j] for j in range(40)]
    parts += [matrix[i, 40:] for i in range(9)]
    for _ in range(strays):
        parts.append(matrix.ravel()[random.randrange(720) :: random.choice([1, 59, 61, 120, -60])][:3])
    random.shuffle(parts)
    if any(np.shares_memory(a, b) for a, b in itertools.combinations(parts, 2)):
        with pytest.raises(ValueError, match="must not overlap"):
            m.touch(parts)
    else:
        m.touch(parts)
        assert matrix.sum() == len(parts)


def test_many_columns_with_mixed_strides(m):
    """Compared in pairs, these would take many minutes."""
    matrix = np.zeros((7, 100_000))
    m.touch([column[:: 1 + j % 3] for j, column in enumerate(matrix.T)])
    assert matrix[0].all()


def test_tensors_of_any_rank(m):
    p = [torch.ones(2, 3, dtype=torch.float64), torch.ones((), dtype=torch.float64)]
    m.step_any_rank(p, [array.clone() for array in p], 3)
    assert ([array.sum() for array in p], [array._version for array in p]) == ([-12, -2], [1, 1])
    assert isinstance(m.total([p[0][0]]), torch.Tensor)


def test_a_plain_dimension_is_shared(m):
    assert (m.total([[1, 2], np.ones(2, "f4")]).tolist(), m.total([]).tolist()) == ([2, 3], [])
    with pytest.raises(ValueError, match=r"x\[1\] has shape \(1,\), expected \(n=2,\)"):
        m.total([[1, 2], [1]])


def test_values_and_bounds_go_item_by_item(m):
    x = np.arange(9.0)
    assert m.picks([x[::-1], x[::3]], [1, 2]) == 13
    with pytest.raises(IndexError, match=r"at\[1\] must be at least 0 and below 3"):
        m.picks([x, x[::3]], [3, 3])
    assert m.joined([b"\1bc", bytearray(b"\2b")]) == 7
