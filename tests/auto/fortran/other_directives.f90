! The module other_model in OpenACC or in OpenMP, whichever the compiler is asked for.

subroutine other_enter(values, count) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count
  real(c_double) :: values(count)

  !$acc enter data copyin(values)
  !$omp target enter data map(to: values)
end subroutine

subroutine other_exit(values, count) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count
  real(c_double) :: values(count)

  !$acc exit data copyout(values)
  !$omp target exit data map(from: values)
end subroutine

subroutine other_update(values, count) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count
  real(c_double) :: values(count)

  !$acc update self(values)
  !$omp target update from(values)
end subroutine

subroutine other_add(values, count, amount) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count, amount
  real(c_double) :: values(count)
  integer :: i

  !$acc parallel loop copy(values)
  !$omp target parallel do map(tofrom: values)
  do i = 1, count
    values(i) = values(i) + amount
  end do
end subroutine
