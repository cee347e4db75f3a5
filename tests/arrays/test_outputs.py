"""`output`, `out=`, `workspace` and `trim`."""

import numpy as np
import pytest

from support import KERNELS, assert_no_leak, failing, module_fixture

pytestmark = [pytest.mark.oldest_python, pytest.mark.free_threaded, pytest.mark.sanitized]

m = module_fixture("arrays/arrays.yaml")
kernels = module_fixture(KERNELS)


def test_an_untouched_output_is_zeros(m):
    for _ in range(20):
        np.full(50, 7.0), np.full((50, 2), 7, "i4")  # leave something in the heap
        a, b = m.two_outputs(50)
        assert (a.shape, b.shape, b.dtype, a.any(), b.any()) == ((50,), (50, 2), np.int32, False, False)


def test_out_is_zeroed_filled_and_returned(m):
    out = np.full(3, 9.0)
    assert m.range(3, out=out) is out
    assert out.tolist() == m.range(3, out=None).tolist() == [1, 2, 3]
    assert m.seeded(out=out[:2]).tolist() == m.seeded().tolist() == [11, 2]


def test_out_chooses_the_dtype(m):
    assert m.range(2, out=np.empty(2, "i4")).tolist() == [1, 2]


def test_a_padded_out_keeps_its_surroundings(kernels):
    whole = np.full((4, 4), 9.0)
    kernels.gemm(np.eye(2), np.eye(2), out=whole[1:3, 1:3])
    assert whole.tolist() == [[9] * 4, [9, 1, 0, 9], [9, 0, 1, 9], [9] * 4]


def test_a_refused_call_writes_nothing(m):
    out = np.full(13, 9.0)
    with pytest.raises(ValueError, match="unlucky"):
        m.range(13, out=out)
    with pytest.raises(ValueError, match=r"b has shape \(3, 2\), expected \(n, 2\), so out must have shape \(13, 2\)"):
        m.two_outputs(13, out=(out, np.empty((3, 2), "i4")))
    assert (out == 9).all()


def test_out_for_several(m):
    b = np.empty((2, 2), "i4")
    assert m.two_outputs(2, out=(None, b))[1] is b
    for wrong in (b, (b,), [None, b]):
        with pytest.raises(TypeError, match="out must be a tuple of 2 outputs"):
            m.two_outputs(2, out=wrong)
    memory = np.zeros(2)
    with pytest.raises(ValueError, match="overlap"):
        m.two_outputs(2, out=(memory, memory.view("i4").reshape(2, 2)))


def test_out_must_not_overlap_an_input(kernels):
    x = np.ones((2, 1))
    with pytest.raises(ValueError, match="c is written to, so it must not overlap b"):
        kernels.gemm(np.eye(2), x, out=x)


def test_a_fortran_output(m):
    assert m.fortran_output(2, 3).tolist() == [[1, 3, 5], [2, 4, 6]]


def test_real_part(m):
    result = m.real_parts(np.array([1 + 2j], "c8"))
    assert (result.dtype, result.tolist()) == (np.float32, [1])


def test_a_workspace_is_zeroed_aligned_and_freed(m):
    assert [m.scratch(10, 10) for _ in range(5)] == [0] * 5
    assert_no_leak(lambda: m.scratch(30, 30))


def test_trim(m):
    x, out = np.array([1.0, -2, 3]), np.empty(3)
    assert m.positives(x).tolist() == [1, 3]
    assert np.shares_memory(m.positives(x, out=out), out)
    assert m.overlong(3).shape == (3,)
    for length, shown in ((4, 4), (-10, 2**64 - 10)):
        with pytest.raises(ValueError, match=f"y has room for 3 elements, but is to be trimmed to {shown}"):
            m.overlong(length)


def test_trim_gives_the_rest_back(m):
    x = np.zeros(100_000)
    x[5] = 2
    kept = m.positives(x)
    assert (kept.tolist(), kept.base) == ([2], None)
    assert_no_leak(lambda: m.positives(x[:100]), x)


def test_bytes_in_and_out(m):
    assert (m.letters(b"aBcD"), m.letters(b"")) == (b"ac", b"")
    out = bytearray(4)
    assert m.letters(b"aBcD", out=out).obj is out
    assert out == b"ac\0\0"
    with pytest.raises(ValueError, match="writable"):
        m.letters(b"ab", out=b"cd")


def test_outputs_are_freed(m):
    x, out = np.ones(100), np.empty(100)
    assert_no_leak(lambda: m.positives(x), x, x.dtype)
    assert_no_leak(lambda: m.positives(x, out=out), out)
    assert_no_leak(failing(m.overlong, ValueError, 4))
