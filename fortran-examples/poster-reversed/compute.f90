! flang's half: it maps the array, and lends it to OpenACC for one kernel.
subroutine compute(n, a) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  use copresent
  implicit none
  integer(c_int), value :: n
  real(c_double), intent(inout), target :: a(n)
  real(c_double) :: initial(n), delta
  integer :: i

  interface
    subroutine triple(n, a) bind(c)
      import :: c_double, c_int
      integer(c_int), value :: n
      real(c_double), intent(inout) :: a(n)
    end subroutine triple
  end interface

  initial = a
  delta = 0.1_c_double
  !$omp target data map(tofrom: a)
  !$omp target parallel do map(tofrom: a)
  do i = 1, n
    a(i) = a(i) + delta
  end do

  if (copresent_share(a) /= COPRESENT_OK) error stop copresent_last_error_text()
  call triple(n, a)
  if (copresent_unshare(a) /= COPRESENT_OK) error stop copresent_last_error_text()

  if (any(abs(a - initial) > 0)) error stop 'the array went through the host'
  !$omp end target data
end subroutine compute
