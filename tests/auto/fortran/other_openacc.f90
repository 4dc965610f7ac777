! The module other_model in OpenACC.

subroutine other_enter(values, count) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count
  real(c_double) :: values(count)

  !$acc enter data copyin(values)
end subroutine

subroutine other_exit(values, count) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count
  real(c_double) :: values(count)

  !$acc exit data copyout(values)
end subroutine

subroutine other_update(values, count) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count
  real(c_double) :: values(count)

  !$acc update self(values)
end subroutine

subroutine other_add(values, count, amount) bind(c)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), value :: count, amount
  real(c_double) :: values(count)
  integer :: i

  !$acc parallel loop copy(values)
  do i = 1, count
    values(i) = values(i) + amount
  end do
end subroutine
