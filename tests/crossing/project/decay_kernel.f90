module decay_kernel
  use fields
  implicit none

contains

  subroutine finish_step(s)
    type(state), intent(inout) :: s
    s%step = s%step + 1
    call scale_rows(s%u(:, 1:grid%ny), sum_over_ranks(s%decay) / rank_count)
  end subroutine

  subroutine scale_rows(u, factor)
    real(wp), intent(inout) :: u(:, :)
    real(wp), value :: factor
    integer :: i, j, nx, ny
    nx = size(u, 1)
    ny = size(u, 2)
    !$acc parallel loop collapse(2) present(u)
    do j = 1, ny
      do i = 1, nx
        u(i, j) = factor * u(i, j) + 0.25_wp
      end do
    end do
  end subroutine
end module
