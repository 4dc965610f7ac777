! A rank's strip of the grid. The first dimension is split, so an edge is a strided section.
module strips
  use problem, only: dp, right_side
  implicit none

  integer, parameter :: left = 1, right = 2, nobody = -1

  type :: strip
    integer :: nx = 0, ny = 0
    integer :: offset = 0 ! From a local index i to the global one.
    integer :: neighbour(left:right) = nobody
    ! Solution, residual, search direction and A p, each (0:nx + 1, 0:ny + 1) with its halo.
    real(dp), allocatable :: x(:, :), r(:, :), p(:, :), q(:, :)
  end type

contains

  ! With more ranks than grid lines, the last ranks get empty arrays and no neighbours.
  subroutine create_strip(s, nx, ny, rank, ranks)
    type(strip), intent(out) :: s
    integer, intent(in) :: nx, ny, rank, ranks
    integer :: i, j

    s%nx = nx/ranks + merge(1, 0, rank < mod(nx, ranks))
    s%offset = rank*(nx/ranks) + min(rank, mod(nx, ranks))
    if (s%nx > 0) then
      s%ny = ny
      if (s%offset > 0) s%neighbour(left) = rank - 1
      if (s%offset + s%nx < nx) s%neighbour(right) = rank + 1
      allocate (s%x(0:s%nx + 1, 0:ny + 1), source=0.0_dp)
    else
      allocate (s%x(0, 0))
    end if

    allocate (s%r, s%q, source=s%x)
    do concurrent (i=1:s%nx, j=1:s%ny)
      s%r(i, j) = right_side(s%offset + i, j)
    end do
    allocate (s%p, source=s%r)
  end subroutine

  subroutine move_to_device(s)
    type(strip), intent(in) :: s

    !$acc enter data copyin(s)
    !$acc enter data copyin(s%x, s%r, s%p, s%q)
  end subroutine

  subroutine fetch_solution(s)
    type(strip), intent(inout) :: s

    !$acc exit data copyout(s%x) delete(s%r, s%p, s%q)
    !$acc exit data delete(s)
  end subroutine
end module
