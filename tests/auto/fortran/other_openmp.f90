! The module other_model in OpenMP, for flang and gfortran.

subroutine other_enter(values, count) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count
  real(c_double) :: values(count)

  !$omp target enter data map(to: values)
end subroutine

subroutine other_exit(values, count) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count
  real(c_double) :: values(count)

  !$omp target exit data map(from: values)
end subroutine

subroutine other_update(values, count) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count
  real(c_double) :: values(count)

  !$omp target update from(values)
end subroutine

subroutine other_add(values, count, amount) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count, amount
  real(c_double) :: values(count)
  integer :: i

  !$omp target parallel do map(tofrom: values)
  do i = 1, count
    values(i) = values(i) + amount
  end do
end subroutine
