module first
  use store
  implicit none
  private
  public :: own, pair, weights, settings, level, uses_constants, uses_heap, uses_world, &
    uses_sections, fills_own, applied, sees_both, greets

  type settings
    integer :: depth = 3
    real, allocatable :: a(:)
  end type
  real, parameter :: weights(3) = [0.25, 0.5, 0.25]
  integer, allocatable :: own(:, :)
  real(8) :: pair(2) = [3, 4]
  type(settings) :: level

contains

  ! It could not cross, and need not.
  function squares(n)
    integer, intent(in) :: n
    integer :: squares(n), i
    squares = [(i * i, i = 1, n)]
  end function

  subroutine uses_constants(i)
    integer, intent(in) :: i
    integer, target :: number
    number = sum(squares(i))
    calls = calls + primes(i) + ichar(title(i:i)) + at_address(c_loc(number))
    fixed = fixed + pair + origin%x + weights(i)
  end subroutine

  subroutine uses_heap()
    print '(a, 2i3, f5.1)', 'first sees', lbound(heap), ubound(heap), total(heap)
    deallocate(heap)
    allocate(heap(-1:1), source=1d0)
    call regrow_heap(5)
    print '(a, 2i3, f5.1)', 'first sees', lbound(heap), ubound(heap), total(heap(::2))
    allocate(points(2))
  end subroutine

  subroutine uses_world()
    call increment(world%steps)
    allocate(world%tiles(3))
    allocate(world%tiles(2)%v(2, 0:2), source=1.5d0)
    world%tiles(2)%neighbours(3) = 9
    print '(a, l2)', 'the original is passed on:', is_second_tile(world%tiles(2))
  end subroutine

  ! `n` is a part of `world`, whose mirror must not undo the write.
  subroutine sees_both(n)
    integer :: n
    n = n + 10
  end subroutine

  subroutine uses_sections()
    type triple
      integer :: a(3)
    end type
    type(triple) :: many(3)
    type(counter) :: unused
    integer :: i
    many = [(triple([i, 10 * i, 0]), i = 1, 3)]
    call double(many%a(2))
    print '(10i3)', many, unused%n
  end subroutine

  subroutine fills_own(names)
    character(*), intent(in) :: names(:)
    own = reshape([1, 2, 3, 4, len(names), size(names)], [2, 3])
    level%a = [1., 2.] * level%depth
  end subroutine

  real(8) function applied(x)
    real(8), intent(in) :: x
    applied = halve(x)
  end function

  character(8) function greets(name)
    character(*), intent(in) :: name
    greets = 'hi ' // name
  end function
end module
