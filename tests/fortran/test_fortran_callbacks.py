"""Callbacks that a real Fortran routine calls: by address, and with matrices in F order."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cwrap
from support import faults, run, write

FORTRAN = """
    double precision function twice_at(f, x)
      double precision, external :: f
      double precision x
      twice_at = 2 * f(x)
    end

    subroutine square(f, n, a)
      external f
      integer n
      double precision a(n, n)
      call f(n, a)
    end

    subroutine fixed(f, b)
      external f
      double precision a(2, 3), b(2, 3)
      a = reshape([1, 2, 3, 4, 5, 6], [2, 3])
      call f(a, b)
    end

    double precision function remembers(f, x)
      external f
      double precision x, large(10000)  ! which gfortran makes static
      integer flag
      large = x
      flag = 0
      call f(flag)
      remembers = merge(large(10000), -1d0, flag == 0)
    end

    integer function chosen(select)
      logical, external :: select
      integer i
      chosen = 0
      do i = 1, 5
        if (select(i, 'U', cmplx(i, 1, 8))) chosen = chosen + i
      end do
    end
"""
DECLARATIONS = """
    libraries: [routines]
    library_dirs: [.]
    defaults: {convention: fortran}
    types:
      Real: {callback: double(double x)}
      Square: {callback: "void(const int* n, double a[n][n])"}
      SquareByValue: {callback: "void(int n, double a[n][n])"}
      Fixed: {callback: "void(const double a[2][3], double b[2][3])"}
      Flagged: {callback: void(int flag), on_error: flag = -1}
      Select: {callback: "bool(int i, char uplo, complex128 z)"}
    functions:
      - {name: twice_at, return: double, arguments: [Real f, double x]}
      - {name: twice_at_stored, cname: twice_at_, return: double, arguments: [{arg: Real f, keep_alive: latest}, double x]}
      - {name: square, arguments: [Square f, int n, {arg: "double a[n][n]", output: true}]}
      - {name: square_by_value, cname: square_, arguments: [SquareByValue f, int n, {arg: "double a[n][n]", output: true}]}
      - {name: fixed, arguments: [Fixed f, {arg: "double b[2][3]", output: true}]}
      - {name: remembers, return: double, arguments: [Flagged f, double x]}
      - {name: chosen, return: int, arguments: [Select f]}
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    if not shutil.which("gfortran"):
        pytest.skip("needs gfortran")
    folder = tmp_path_factory.mktemp("fortran")
    declarations = write(folder, {"fortran_callbacks.yaml": DECLARATIONS, "routines.f90": FORTRAN})
    run("gfortran", "-shared", "-fPIC", "routines.f90", "-o", "libroutines.so", cwd=folder)
    return cwrap.load(declarations)


def test_numbers_come_by_address(m):
    assert m.twice_at(lambda x: x + 1, 2.5) == m.twice_at_stored(lambda x: x + 1, 2.5) == 7
    assert m.chosen(lambda i, uplo, z: uplo == "U" and z == i + 1j and i % 2 == 1) == 1 + 3 + 5


@pytest.mark.parametrize("name", ["square", "square_by_value"])
def test_a_matrix_is_sized_by_another_parameter(m, name):
    wanted = np.arange(9.0).reshape(3, 3)
    assert np.array_equal(getattr(m, name)(lambda a: np.copyto(a, wanted), 3), wanted)


def test_a_fixed_matrix_is_in_f_order(m):
    assert m.fixed(lambda a, b: np.copyto(b, a + np.array([[0], [10]]))).tolist() == [[1, 3, 5], [12, 14, 16]]


def test_no_other_thread_enters_a_routine_that_waits_for_its_callback(m):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda x: m.remembers(lambda _: time.sleep(0.001), x), range(40))) == list(range(40))
    assert m.twice_at(lambda x: m.remembers(abs, x), 3) == 6
    with pytest.raises(ZeroDivisionError):
        m.remembers(lambda flag: 1 / flag, 1)


@pytest.mark.parametrize(
    ("signature", "convention", "message"),
    [
        ("void(const char* name)", "fortran", "has no NUL"),
        ("void(bool flag)", "fortran", "a LOGICAL has four bytes"),
        ("char()", "fortran", "hidden first argument"),
    ],
)
def test_what_fortran_passes_otherwise_is_refused(tmp_path, signature, convention, message):
    text = f"""
        types: {{F: {{callback: "{signature}"}}}}
        functions: [{{name: f, convention: {convention}, arguments: [F g]}}]
    """
    assert message in faults(tmp_path, text)
