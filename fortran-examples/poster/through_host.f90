! What a right answer costs without sharing: the array goes to the host and back around the call,
! and OpenMP copies it in and out once more.
program through_host
  use poster
  implicit none
  real(c_double) :: a(n)

  a = initial
  !$acc data copy(a)
  !$acc update self(a)
  call add_delta(n, a, delta)
  !$acc update device(a)
  call multiply(a)
  !$acc end data

  print '(10f6.1)', a
end program through_host
