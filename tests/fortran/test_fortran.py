"""`convention: fortran` and its variants, against routines that gfortran has compiled."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cwrap
from support import MODULES, assert_no_leak, faults, run

VARIANTS = {"": [], "wide_": ["-fdefault-integer-8"], "f2c_": ["-ff2c", "-fno-second-underscore"]}


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    if not shutil.which("gfortran"):
        pytest.skip("needs gfortran")
    folder, source = tmp_path_factory.mktemp("fortran"), (MODULES / "fortran/routines.f90").read_text()
    names = "|".join(re.findall(r"(?:subroutine|function) (\w+)\(", source))
    for prefix, flags in VARIANTS.items():
        (folder / f"{prefix}routines.f90").write_text(re.sub(rf"\b({names})\b", rf"{prefix}\1", source))
        run("gfortran", "-c", "-fPIC", *flags, f"{prefix}routines.f90", cwd=folder)
    run("ar", "rcs", "libroutines.a", *folder.glob("*.o"), cwd=folder)
    return cwrap.load(shutil.copy(MODULES / "fortran/fortran.yaml", folder))


def test_an_array_of_any_rank_is_in_fortran_order(m):
    b = np.arange(6.0).reshape(2, 3)
    assert_array_equal(m.weigh(b), b * [1, 2, 3])
    assert_array_equal(m.weigh(b[0]), b[0])


def test_a_list_of_text_is_a_padded_block(m):
    assert m.join(["a", "bcde", "", "fg"], "+") == (b"a+bcde++fg+".ljust(16), 4)
    assert m.join([], "+") == (b" " * 16, 0)
    assert m.join(["", ""], "+") == (b"++".ljust(16), 0)
    assert_no_leak(lambda: m.join(["a" * 1000], "+"))


def test_listed_characters_and_part_of_an_array_have_their_lengths(m):
    assert m.tally(["a", "b", "c"], bytearray(b"abcd")) == 100 + 30 + 2


@pytest.mark.parametrize("suffix", ["", "_8"])
def test_a_scalar_suits_integers_of_either_width(m, suffix):
    affine, halve = getattr(m, f"affine{suffix}"), getattr(m, f"halve{suffix}")
    for x, b in [(1, 6), (-1, -6), (5, 2), (0, 2**31 - 1)]:
        assert (affine(x, b, False), affine(x, b, True)) == (b - 3 * x, 3 * x - b)
    assert [halve(n) for n in (-8, -1, 8)] == [-4, 0, 4]


def test_wide_integers_in_a_loop(m):
    assert m.affine_8_each([1, -1], -6, [False, True]).tolist() == [-9, 3]


def test_a_wide_result_that_does_not_fit_is_refused(m):
    with pytest.raises(OverflowError, match="wrote -3221225472 to y, .* declare it as int64_t"):
        m.affine_8(2**30, 0, False)


@pytest.mark.parametrize("wanted", [2**31, 3 * 10**9, 2**32 - 1, 2**32, -(2**31) - 1, -(2**32)])
def test_a_wide_output_just_beyond_an_int_is_refused(m, wanted):
    x = -(wanted // 3)
    with pytest.raises(OverflowError, match=f"wrote {wanted} to y"):
        m.affine_8(x, wanted + 3 * x, False)


def test_an_output_that_the_routine_adds_to_or_a_hook_sets(m):
    steps = [0, 5, -5, 2**31 - 1, -(2**31)]
    assert [m.advance(step) for step in steps] == [m.advance_8(step) for step in steps] == steps
    assert m.halve_hooked_8() == -3


def test_each_convention_gets_its_results(m):
    x, y = np.array([1 + 2j, 3j]), np.array([2, 1 - 1j])
    assert [inner(x, y, "ab") for inner in (m.inner, m.inner_intel, m.inner_f2c)] == [2 * np.vdot(x, y)] * 3
    assert (m.f2c_turn(1 + 2j), m.f2c_half(3), m.half(3)) == (-2 + 1j, 1.5, 1.5)


@pytest.mark.parametrize("stops", [False, True])
def test_stop_names_the_function(m, stops):
    code = f"import fortran; fortran.quit({stops}); print('went on')"
    ended = run(sys.executable, "-c", code, cwd=Path(m.__file__).parent, check=False)
    message = "quit(): the Fortran routine ended the process, as STOP does\n"
    assert (ended.stdout, ended.stderr) == (("", message) if stops else ("went on\n", ""))


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("{arg: bool flags, list: n}", "LOGICAL has four bytes"),
        ("{arg: 'char names[8]', list: n}", "cannot take a list of `char` arrays"),
    ],
)
def test_lists_that_fortran_would_misread(tmp_path, argument, message):
    assert message in faults(tmp_path, f"functions: [{{name: f, convention: fortran, arguments: [int n, {argument}]}}]")
