! Assertions on arrays whose elements start as their own positions. For gfortran and flang.
module checks
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none

  integer, parameter :: dp = kind(1.0d0)
  integer, parameter :: n = 64

contains

  subroutine check(condition, claim)
    logical, intent(in) :: condition
    character(*), intent(in) :: claim

    if (.not. condition) then
      write (error_unit, '(2a)') 'check failed: ', claim
      stop 2
    end if
  end subroutine

  subroutine skip(reason)
    character(*), intent(in) :: reason

    write (error_unit, '(2a)') 'skipped: ', reason
    stop 77
  end subroutine

  subroutine fill(values)
    real(dp), intent(out) :: values(:)
    integer :: i

    do i = 1, size(values)
      values(i) = i
    end do
  end subroutine

  subroutine check_added(values, amount)
    real(dp), intent(in) :: values(:)
    integer, intent(in) :: amount
    character(80) :: claim
    integer :: i

    do i = 1, size(values)
      if (abs(values(i) - (i + amount)) < epsilon(1.0_dp)) cycle
      write (claim, '(a, i0, a, g0, a, i0)') 'element ', i, ' is ', values(i), ', not ', i + amount
      call check(.false., trim(claim))
    end do
  end subroutine

  subroutine check_stale(values)
    real(dp), intent(in) :: values(:)

    call check_added(values, 0)
  end subroutine
end module
