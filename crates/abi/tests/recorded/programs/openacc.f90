module m
  implicit none
  interface
    subroutine directive(text) bind(c)
      character :: text(*)
    end subroutine
  end interface
  type :: field
    integer :: n = 0
    integer, allocatable :: values(:)
  end type
  integer, target :: a(256) = 0, n = 0
  integer, allocatable :: v(:), empty(:)
  integer, pointer :: p(:)
  type(field) :: f
end module

program main
  use m
  allocate(v(8), empty(0), f%values(4))
  p => a(3:10)

  !$acc enter data copyin(a(3:6))
  !$acc enter data copyin(v)
  !$acc update self(v(3:6))
  !$acc exit data copyout(v)
  !$acc enter data copyin(p(3:6))
  !$acc enter data copyin(empty)
  !$acc enter data copyin(f%values)
  !$acc exit data copyout(f%values)
  !$acc exit data delete(f%values) finalize
  !$acc enter data attach(f%values)
  !$acc serial copy(v)
  v(1) = n
  !$acc end serial
  !$acc serial copy(f%values)
  f%values(1) = 1
  !$acc end serial
  call dummies(a)
contains
  subroutine dummies(given, absent)
    integer :: given(8)
    integer, optional :: absent(8)
    !$acc serial copy(given, absent)
    given(1) = 1
    !$acc end serial
  end subroutine
end program
