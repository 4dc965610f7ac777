! Adds on the device: with OpenACC under gfortran, and with OpenMP under flang.
#ifdef __flang__
subroutine flang_add(values, count, amount) bind(C)
#else
subroutine gfortran_add(values, count, amount) bind(C)
#endif
  use, intrinsic :: iso_c_binding, only: c_int
  implicit none
  integer(c_int), value :: count, amount
  integer(c_int) :: values(count)
  integer :: i

#ifdef __flang__
  !$omp target parallel do map(tofrom: values)
#else
  !$acc parallel loop copy(values)
#endif
  do i = 1, count
    values(i) = values(i) + amount
  end do
end subroutine
