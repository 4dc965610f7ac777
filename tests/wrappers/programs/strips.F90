! Updates of strided sections, in OpenACC or, with -DMOVED, in OpenMP. Each moves just its elements.
module strips
  implicit none
  integer, parameter :: n = 6
  real(8), allocatable :: field(:, :, :)

contains

  subroutine download(u, last, wanted)
    real(8) :: u(:, 0:, :)
    integer :: last
    logical :: wanted
#ifdef MOVED
    !$omp target update from(u(n:n, :, :))
    !$omp target update if(wanted) &
    !$omp from(u(1, :, 2))
    !$omp target update from(u(2:3, 1:last, 4:5))
#else
    !$acc update self(u(n:n, :, :))
    !$acc update if(wanted) &
    !$acc self(u(1, :, 2))
    !$acc update self(u(2:3, 1:last, 4:5)) async(1)
    !$acc wait(1)
#endif
  end subroutine

  subroutine upload(u, m)
    integer :: m
    real(8) :: u(m, m + 1, m + 2)
#ifdef MOVED
    !$omp target update to(u(1:1, :, :))
    !$omp target update to(u(2:4, 5, 1), u(:, :, 3), u(5, 6, 7))
    !$omp target update to(field(:, 2, :))
#else
    !$ACC UPDATE DEVICE(u(1:1, :, :))
    !$acc update device(u(2:4, 5, 1))
    !$acc update device(u(:, :, 3))
    !$acc update device(u(5, 6, 7))
    !$acc update device(field(:, 2, :))
#endif
    if (__LINE__ /= 41) error stop 'the lines have moved'
  end subroutine
end module
