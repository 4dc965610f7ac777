! The half of the solver that has moved to OpenMP, compiled by flang. The two Fortran compilers
! share neither modules nor descriptors, so these are bind(C) and take explicit-shape arrays.
! flang 19 cannot compile `target teams distribute parallel do`, so each loop runs as one team.

! x = x + alpha p, and r = r - alpha q
subroutine advance(n, alpha, p, q, x, r) bind(C)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), intent(in) :: n
  real(c_double), intent(in) :: alpha, p(n), q(n)
  real(c_double), intent(inout) :: x(n), r(n)
  integer :: i

  !$omp target parallel do map(to: p, q) map(tofrom: x, r)
  do i = 1, n
    x(i) = x(i) + alpha*p(i)
    r(i) = r(i) - alpha*q(i)
  end do
end subroutine

! p = r + beta p
subroutine turn(n, beta, r, p) bind(C)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), intent(in) :: n
  real(c_double), intent(in) :: beta, r(n)
  real(c_double), intent(inout) :: p(n)
  integer :: i

  !$omp target parallel do map(to: r) map(tofrom: p)
  do i = 1, n
    p(i) = r(i) + beta*p(i)
  end do
end subroutine

! Called from this half, so that it is LLVM's runtime that answers.
integer(c_int) function openmp_device() bind(C)
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  interface
    integer(c_int) function omp_get_default_device() bind(C)
      import
    end function
  end interface

  openmp_device = omp_get_default_device()
end function
