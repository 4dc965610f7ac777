program main
  use store
  use first
  use second
  implicit none
  interface
    subroutine external_shape(a, n)
      integer :: a(:, :)
      integer, value :: n
    end subroutine
  end interface
  real(8), external :: twice
  class(*), allocatable :: anything
  integer :: grid(3, 4) = 0, shared
  common /block/ shared

  call uses_constants(2)
  print '(i4, 4f6.2)', calls, fixed, pair * fixed

  allocate(heap(2:4), source=3d0)
  call uses_heap()
  print '(a, 3i3)', 'main sees', ubound(heap), points%id

  call uses_world()
  call sees_both(world%steps)
  print '(7i3, f5.1)', world%steps, world%tiles(2)%neighbours, lbound(world%tiles(2)%v), &
    sum(world%tiles(2)%v)

  call uses_sections()
  call uses_first()
  print '(7i3, 2f5.1)', own, level%depth, level%a
  deallocate(own, world%tiles, points)
  call uses_first()
  call uses_world()

  allocate(anything, source=level)
  select type (anything)
  type is (settings)
    print '(2f5.1)', anything%a
  end select

  shared = 100
  call external_shape(grid(:, ::2), 5)
  print '(12i4)', grid
  print '(2f6.2)', applied(3d0), twice(halve, 8d0, 'label')
end program
