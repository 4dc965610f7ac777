module m
  implicit none
  interface
    subroutine directive(text) bind(c)
      character :: text(*)
    end subroutine
    subroutine describe(array) bind(c)
      type(*) :: array(..)
    end subroutine
  end interface
  integer :: a(8) = 0, g(4, 4) = 0, n = 0, three = 3
  integer, allocatable :: v(:), none(:)
end module

program main
  use m
  allocate(v(-2:5), none(5:three))

  call describe(n)
  call describe(g)
  call describe(v)
  call describe(g(:, 2:3))
  call describe(g(2:3, :))
  call describe(a(2:8:3))
  call describe(a(8:1:-1))
  call describe(a(4:three))
  call describe(a(5:three))
  call describe(none)
  call dummies(g)
contains
  subroutine dummies(assumed_size)
    integer :: assumed_size(4, *)
    call describe(assumed_size)
  end subroutine
end program
