! Smooths a spike 100 times. One kernel is still OpenACC, and the other has moved to OpenMP.
program relax
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), parameter :: n = 1000
  real(c_double) :: u(n), next(n), weight(n), expected(n)
  integer :: i, step

  interface
    subroutine smooth(n, u, weight, next) bind(c)
      import :: c_double, c_int
      integer(c_int), value :: n
      real(c_double), intent(in) :: u(n), weight(n)
      real(c_double), intent(inout) :: next(n)
    end subroutine
  end interface

  weight = 0.25
  u = 0
  u(n/2) = 1
  expected = on_the_host(u)

  !$acc data copy(u) create(next)
  do step = 1, 100
    call smooth(n, u, weight, next)
    !$acc parallel loop present(u, next)
    do i = 2, n - 1
      u(i) = next(i)
    end do
  end do
  !$acc end data

  if (.not. all(abs(u - expected) < 1e-12)) then
    print "(a)", "wrong: the kernels did not share their arrays"
    stop 1
  end if
  print "(a, f6.4)", "right: the peak is ", maxval(u)

contains

  function on_the_host(start) result(v)
    real(c_double), intent(in) :: start(n)
    real(c_double) :: v(n)
    integer :: k

    v = start
    do k = 1, 100
      v(2:n - 1) = v(2:n - 1) + weight(2:n - 1)*(v(:n - 2) - 2*v(2:n - 1) + v(3:))
    end do
  end function

end program
