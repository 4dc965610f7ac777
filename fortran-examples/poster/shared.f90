! Lends OpenACC's device copy to OpenMP with two calls. Nothing is interposed.
program shared
  use copresent
  use poster
  implicit none
  real(c_double), target :: a(n)
  real(c_double) :: on_host(n)

  a = initial
  !$acc data copy(a)
  if (copresent_share(a) /= COPRESENT_OK) error stop copresent_last_error_text()
  call add_delta(n, a, delta)
  if (copresent_unshare(a) /= COPRESENT_OK) error stop copresent_last_error_text()
  call multiply(a)
  on_host = a
  !$acc end data

  print '(10f6.1)', a
  call require_stale(on_host)
end program shared
