! Each form of loop that needs its own stand-in on the CPU.
module flang_loops
  use, intrinsic :: iso_c_binding
  use step, only: increment
  implicit none
contains

  ! Returns the number of loops, each of which adds one to the first n of all elements.
  integer(c_int) function flang_increment(a, elements, n) bind(c)
    integer(c_int), value :: elements, n
    real(c_double), intent(inout) :: a(elements)
    integer(c_int) :: i
    integer(c_int64_t) :: wide

    !$omp target parallel do map(tofrom: a)
    do i = 1, n
      a(i) = a(i) + increment
    end do
    !$omp target parallel do map(tofrom: a)
    do wide = 1, n
      a(wide) = a(wide) + increment
    end do
    flang_increment = 2

#if __flang_major__ > 19
    !$omp target teams distribute map(tofrom: a)
    do i = 1, n
      a(i) = a(i) + increment
    end do
    !$omp target teams distribute parallel do map(tofrom: a)
    do i = 1, n
      a(i) = a(i) + increment
    end do
    flang_increment = 4
#endif
  end function flang_increment

#ifndef COPRESENT_TEST_GPU
  real(c_double) function flang_sum(a, n) bind(c)
    integer(c_int), value :: n
    real(c_double), intent(in) :: a(n)
    real(c_double) :: total
    integer(c_int) :: i

    total = 0
#if __flang_major__ > 19
    !$omp target teams distribute parallel do reduction(+: total) map(to: a) map(tofrom: total)
#else
    !$omp target parallel do reduction(+: total) map(to: a) map(tofrom: total)
#endif
    do i = 1, n
      total = total + a(i)
    end do
    flang_sum = total
  end function flang_sum
#endif

end module flang_loops
