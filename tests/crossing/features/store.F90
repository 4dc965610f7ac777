! Always gfortran's.
module store
  use, intrinsic :: iso_c_binding
#ifdef _OPENACC
  use openacc
#endif
  implicit none

  type point
    integer :: id = 7
    real(8) :: x = 0.5
  end type
  type tile
    integer :: n = 0
    real(8), allocatable :: v(:, :)
    integer :: neighbours(4) = -1
  end type
  type chunk
    integer :: steps = 0
    type(tile), allocatable :: tiles(:)
  end type
  type counter
    integer :: n = 0
  contains
    procedure :: advance
  end type

  integer, parameter :: primes(4) = [2, 3, 5, 7]
  character(*), parameter :: title = 'store'
  type(point), parameter :: origin = point(1, 2.5d0)
  integer :: calls = 0
  real(8) :: fixed(2) = [1, 2]
  real(8), allocatable :: heap(:)
  type(point), allocatable :: points(:)
  type(chunk), target :: world

  interface total
    module procedure total_of_reals, total_of_integers
  end interface

contains

  subroutine advance(self)
    class(counter) :: self
    self%n = self%n + 1
  end subroutine

  real(8) function total_of_reals(a)
    real(8), intent(in) :: a(:)
    total_of_reals = sum(a)
  end function

  integer function total_of_integers(a)
    integer, intent(in) :: a(:)
    total_of_integers = sum(a)
  end function

  subroutine regrow_heap(last)
    integer, value :: last
    print '(a, 2i3)', 'store sees', lbound(heap), ubound(heap)
    deallocate(heap)
    allocate(heap(0:last), source=2d0)
  end subroutine

  subroutine double(a)
    integer :: a(:)
    a = 2 * a
  end subroutine

  subroutine increment(n)
    integer :: n
    n = n + 1
  end subroutine

  logical function is_second_tile(t)
    type(tile) :: t
    is_second_tile = loc(t) == loc(world%tiles(2))
  end function

  integer function at_address(address)
    type(c_ptr), value :: address
    integer, pointer :: number
    call c_f_pointer(address, number)
    at_address = number
  end function

  real(8) function halve(x)
    real(8), intent(in) :: x
    halve = x / 2
  end function
end module
