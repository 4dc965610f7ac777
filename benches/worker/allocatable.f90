! Launches a kernel on a present allocatable for as long as `more` says, and gives the number of
! launches that reached the device copy. gfortran sees the OpenACC lines, and flang the OpenMP ones.
subroutine launch_on_allocatable(more, stopwatch, launches) bind(C)
  use iso_c_binding, only: c_bool, c_double, c_ptr
  implicit none
  interface
    function more(stopwatch) bind(C)
      import :: c_bool, c_ptr
      type(c_ptr), value :: stopwatch
      logical(c_bool) :: more
    end function more
  end interface
  type(c_ptr), value :: stopwatch
  real(c_double), intent(out) :: launches
  real(c_double), allocatable :: a(:)
  integer :: i

  allocate(a(16))
  a = 0
  !$acc data copy(a)
  !$omp target data map(tofrom: a)
  do while (more(stopwatch))
    !$acc parallel loop num_gangs(1) present(a)
    !$omp target map(tofrom: a)
    do i = 1, 16
      a(i) = a(i) + 1
    end do
    !$omp end target
  end do
  ! The host copy is stale here, unless the kernels ran on the host.
  launches = -a(16)
  !$omp end target data
  !$acc end data
  launches = launches + a(16)
end subroutine launch_on_allocatable
