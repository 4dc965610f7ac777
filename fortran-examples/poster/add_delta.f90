! The ported kernel, for flang. flang 19 cannot compile `teams distribute`.
subroutine add_delta(n, a, delta) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: n
  real(c_double), intent(inout) :: a(n)
  real(c_double), value :: delta
  integer :: i

  !$omp target parallel do map(tofrom: a)
  do i = 1, n
    a(i) = a(i) + delta
  end do
end subroutine add_delta
