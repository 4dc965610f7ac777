module m
  implicit none
  interface
    subroutine directive(text) bind(c)
      character :: text(*)
    end subroutine
  end interface
  type :: field
    integer :: n = 0, unmapped = 0, m = 0
  end type
  type :: holder
    integer :: n = 0
    integer, allocatable :: values(:)
  end type
  type :: starts_with_array
    integer, allocatable :: values(:)
    integer :: n = 0
  end type
  integer, target :: a(256) = 0, n = 0
  integer, allocatable :: v(:), empty(:)
  integer, pointer :: p(:)
  type(field) :: f
  type(holder) :: h
  type(starts_with_array) :: first
end module

program main
  use m
  allocate(v(8), empty(0))
  p => a(3:10)

  !$omp target enter data map(to: a(3:6))
  !$omp target enter data map(to: v)
  !$omp target update from(v(3:6))
  !$omp target exit data map(from: v)
  !$omp target enter data map(to: p(3:6))
  !$omp target enter data map(to: empty)
  !$omp target enter data map(to: f%n, f%m)
#if !defined(__flang__) || __flang_major__ >= 22
  !$omp target data use_device_addr(v)
  !$omp end target data
#endif
#if __flang_major__ >= 22 || defined(__INTEL_COMPILER)
  allocate(h%values(4))
  !$omp target enter data map(to: h%n, h%values)
  !$omp target exit data map(from: h%values)
  allocate(first%values(4))
  !$omp target enter data map(to: first)
  !$omp target enter data map(to: first, first%values)
  !$omp target enter data map(to: first%values, first%n)
#endif
#if __GNUC__ >= 13
  !$omp target firstprivate(v)
  v(1) = 1
  !$omp end target
#endif
#if __GNUC__ >= 15
  allocate(h%values(4))
  !$omp target enter data map(to: h%values)
  !$omp target exit data map(from: h%values)
  !$omp target enter data map(to: h)
  !$omp target update from(h)
#endif
  !$omp target map(v)
  v(1) = n
  !$omp end target
  call dummies(a(1:8))
contains
  subroutine dummies(shaped)
    integer :: shaped(:)
    !$omp target map(shaped)
    shaped(1) = 1
    !$omp end target
  end subroutine
end program
