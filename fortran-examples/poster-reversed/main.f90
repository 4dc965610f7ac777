! gfortran's half: the main program, and the OpenACC kernel that flang's half calls.
program reversed
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), parameter :: n = 10
  real(c_double) :: a(n)
  integer :: i

  interface
    subroutine compute(n, a) bind(c)
      import :: c_double, c_int
      integer(c_int), value :: n
      real(c_double), intent(inout) :: a(n)
    end subroutine compute
  end interface

  a = [(i, i=1, n)]
  call compute(n, a)
  print '(10f6.1)', a
end program reversed

subroutine triple(n, a) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: n
  real(c_double), intent(inout) :: a(n)
  integer :: i

  !$acc parallel loop present(a)
  do i = 1, n
    a(i) = a(i)*3
  end do
end subroutine triple
