! tests/fortran/test_fortran.py compiles this file three times: as it is, with 8-byte integers, and with f2c's convention.

subroutine weigh(m, n, b)
  integer :: m, n, j
  double precision :: b(m, n)
  do j = 1, n
    b(:, j) = j * b(:, j)
  end do
end

subroutine join(n, names, separator, line, width)
  integer :: n, width, i
  character(*) :: names(n), separator, line
  width = len(names)
  line = ''
  do i = 1, n
    line = trim(line) // trim(names(i)) // separator
  end do
end

integer function tally(n, letters, word)
  integer :: n, i
  character(*) :: letters(n), word
  tally = 100 * len(letters) + 10 * len(word)
  do i = 1, n
    if (index(word, letters(i)) > 0) tally = tally + 1
  end do
end

subroutine affine(a, x, b, negate, y)
  integer :: a, x, b, y
  logical :: negate
  y = a * x + b
  if (negate) y = -y
end

subroutine halve(n, by)
  integer :: n
  integer, optional :: by
  if (present(by)) n = n / by
  n = n / 2
end

subroutine advance(n, by)
  integer :: n, by
  n = n + by
end

double complex function inner(n, x, y, mode)
  integer :: n
  double complex :: x(n), y(n)
  character(*) :: mode
  inner = len(mode) * dot_product(x, y)
end

complex function turn(z)
  complex :: z
  turn = z * (0, 1)
end

real function half(x)
  real :: x
  half = x / 2
end

subroutine quit(really)
  logical :: really
  if (really) stop
end
