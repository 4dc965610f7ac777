module mesh
  use constants
  use ranks
  implicit none

  ! This rank's rows of a periodic domain.
  type strip
    integer :: nx, ny, first_row, below, above
  end type
  type(strip) :: grid

contains

  subroutine divide_mesh()
    grid%nx = columns
    grid%ny = rows / rank_count
    grid%first_row = rank * grid%ny
    grid%below = modulo(rank - 1, rank_count)
    grid%above = modulo(rank + 1, rank_count)
  end subroutine
end module
