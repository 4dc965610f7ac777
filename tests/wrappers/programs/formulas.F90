! What flang 19 cannot build for a GPU by itself: powers, functions, a kind's name, and no -O.
! It would also copy the constant arrays back.
subroutine formulas(m, n, x, y)
  use iso_c_binding, only: c_double
  implicit none
  interface
    real(8) function twice(x)
      !$omp declare target
      real(8), value :: x
    end function
  end interface
  integer :: m, n, i
  real(8) :: x(n), y(m, n)
  real(8), parameter :: few(2) = [2, 3], many(5) = [1, 2, 3, 4, 5]
  !$omp target parallel do
  do i = 1, n
#include "formulas.inc"
  end do
end subroutine
