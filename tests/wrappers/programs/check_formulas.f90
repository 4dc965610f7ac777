program check_formulas
  use iso_c_binding, only: c_double
  implicit none
  interface
    real(8) function twice(x)
      real(8), value :: x
    end function
  end interface
  integer, parameter :: n = 10
  real(8) :: x(n), y(6, n), on_device(6, n)
  real(8), parameter :: few(2) = [2, 3], many(5) = [1, 2, 3, 4, 5]
  integer :: i

  x = [(0.37d0 * i, i = 1, n)]
  do i = 1, n
    include 'formulas.inc'
  end do
  on_device = 0
  !$acc data copyin(x) copyout(on_device)
  call formulas(6, n, x, on_device)
  if (any(on_device /= 0)) error stop 'the kernel has written to the host'
  !$acc end data
  if (.not. all(abs(on_device(:5, :) - y(:5, :)) < 1d-12 * (1 + abs(y(:5, :))))) error stop 'double'
  if (.not. all(abs(on_device(6, :) / y(6, :) - 1) < 1d-5)) error stop 'single'
  print '(a)', 'the formulas are right'
end program
