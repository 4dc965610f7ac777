! What ifx passes in ways of its own: loops, reductions, private arrays and device addresses.
module m
  implicit none
  interface
    subroutine directive(text) bind(c)
      character :: text(*)
    end subroutine
  end interface
  type :: holder
    integer :: n = 0
    integer, allocatable :: values(:)
  end type
  integer, target :: a(256) = 0, b(4) = 0, n = 0
  integer, allocatable :: v(:)
  type(holder) :: h
end module

program main
  use m
  use, intrinsic :: iso_c_binding, only: c_loc, c_ptr
  integer :: i
  allocate(v(8), h%values(4))

  !$omp target teams distribute parallel do map(a)
  do i = 1, 8
    a(i) = n
  end do
  !$omp target teams distribute parallel do reduction(+: n)
  do i = 1, 8
    n = n + a(i)
  end do
  !$omp target teams distribute parallel do reduction(max: b)
  do i = 1, 8
    b = max(b, v(i))
  end do
  !$omp target map(h, h%values)
  h%values(1) = 1
  !$omp end target
  !$omp target firstprivate(v, a) private(b)
  b(1) = v(1)
  v(2) = b(1) + a(1)
  !$omp end target
  !$omp target has_device_addr(a)
  a(1) = 1
  !$omp end target
  !$omp target has_device_addr(v)
  v(1) = 1
  !$omp end target
  !$omp target data use_device_addr(a)
  !$omp end target data
  !$omp target enter data map(present, to: v) nowait
  !$omp target nowait depend(out: a)
  a(1) = 1
  !$omp end target
  !$omp taskwait
end program
