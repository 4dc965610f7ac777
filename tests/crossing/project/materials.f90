module materials
  use mesh
  implicit none
  real(wp), allocatable :: heating(:)

contains

  subroutine load_materials()
    integer :: i
    allocate(heating(0:grid%nx))
    heating = [(mod(i, 4), i = 0, grid%nx)]
  end subroutine
end module
