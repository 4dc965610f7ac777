! Knows nothing of copresent. Under `copresent run`, OpenMP finds the array where OpenACC put it.
program unmodified
  use poster
  implicit none
  real(c_double) :: a(n), on_host(n)

  a = initial
  !$acc data copy(a)
  call add_delta(n, a, delta)  ! built by flang: !$omp target parallel do map(tofrom: a)
  call multiply(a)             ! built by gfortran: !$acc parallel loop present(a)
  on_host = a                  ! still the first values, since nothing was copied
  !$acc end data

  print '(10f6.1)', a
  call require_stale(on_host)
end program unmodified
