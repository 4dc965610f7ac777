module fields
  use mesh
  implicit none

  type state
    integer :: step = 0
    real(wp), allocatable :: u(:, :), flux(:, :)
    real(wp) :: decay = 0.5_wp
  end type

contains

  subroutine create_state(s)
    type(state), intent(out) :: s
    allocate(s%u(grid%nx, 0:grid%ny + 1), s%flux(grid%nx, grid%ny + 1), source=0.0_wp)
  end subroutine
end module
