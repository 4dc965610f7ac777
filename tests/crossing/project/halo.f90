module halo
  use fields
  implicit none

contains

  subroutine exchange(u)
    real(wp), intent(inout) :: u(:, 0:)
    integer :: ny
    ny = grid%ny
    !$acc update self(u(:, 1:1))
    !$acc update self(u(:, ny:ny))
    call shift(u(:, 1), grid%below, u(:, ny + 1), grid%above)
    call shift(u(:, ny), grid%above, u(:, 0), grid%below)
    !$acc update device(u(:, 0:0))
    !$acc update device(u(:, ny + 1:ny + 1))
  end subroutine

  subroutine shift(sent, to, received, from)
    real(wp), intent(in) :: sent(grid%nx)
    real(wp), intent(out) :: received(grid%nx)
    integer, intent(in) :: to, from
    integer :: error
    call mpi_sendrecv(sent, grid%nx, mpi_double_precision, to, 0, received, grid%nx, &
      mpi_double_precision, from, 0, mpi_comm_world, mpi_status_ignore, error)
  end subroutine
end module
