! What flang 19 cannot build for a GPU by itself: powers, functions, a kind's name, and no -O.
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
  !$omp target parallel do
  do i = 1, n
#include "formulas.inc"
  end do
end subroutine
