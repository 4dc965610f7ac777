subroutine smooth(n, u, weight, next) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: n
  real(c_double), intent(in) :: u(n), weight(n)
  real(c_double), intent(inout) :: next(n)
  integer :: i

  !$omp target parallel do map(to: u, weight) map(from: next)
  do i = 2, n - 1
    next(i) = u(i) + weight(i)*(u(i - 1) - 2*u(i) + u(i + 1))
  end do
end subroutine
