! What the three main programs share: the data and the two kernels.
module poster
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none

  integer(c_int), parameter :: n = 10
  real(c_double), parameter :: delta = 0.1_c_double
  real(c_double), parameter :: initial(n) = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]

  interface
    subroutine add_delta(n, a, delta) bind(c)
      import :: c_double, c_int
      integer(c_int), value :: n
      real(c_double), intent(inout) :: a(n)
      real(c_double), value :: delta
    end subroutine add_delta
  end interface

contains

  ! Multiplies by the program's first argument, or by 3.
  subroutine multiply(a)
    real(c_double), intent(inout) :: a(n)
    real(c_double) :: multiple
    character(32) :: argument
    integer :: i

    multiple = 3
    if (command_argument_count() > 0) then
      call get_command_argument(1, argument)
      read (argument, *) multiple
    end if

    !$acc parallel loop present(a)
    do i = 1, n
      a(i) = a(i)*multiple
    end do
  end subroutine multiply

  ! Takes the host's values from inside the data region, which are stale if nothing was copied.
  subroutine require_stale(on_host)
    real(c_double), intent(in) :: on_host(n)

    if (any(abs(on_host - initial) > 0)) then
      write (error_unit, '(a)') 'the array went through the host'
      stop 1
    end if
  end subroutine require_stale

end module poster
