module source_kernel
  use materials
  implicit none

contains

  subroutine add_heat(u, factor)
    real(wp), intent(inout) :: u(:, 0:)
    real(wp), intent(in), optional :: factor
    real(wp) :: scale
    integer :: i, j, nx, ny
    scale = 1
    if (present(factor)) scale = factor
    nx = grid%nx
    ny = grid%ny
    !$acc parallel loop collapse(2) present(u, heating)
    do j = 1, ny
      do i = 1, nx
        u(i, j) = u(i, j) + scale * heating(i - 1)
      end do
    end do
  end subroutine
end module
