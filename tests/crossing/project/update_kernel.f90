module update_kernel
  use constants
  implicit none

contains

  subroutine apply_flux(interior, flux)
    real(wp), intent(inout) :: interior(:, :)
    real(wp), intent(in) :: flux(:, :)
    integer :: i, j, nx, ny
    nx = size(interior, 1)
    ny = size(interior, 2)
    !$acc parallel loop collapse(2) present(interior, flux)
    do j = 1, ny
      do i = 1, nx
        interior(i, j) = interior(i, j) + flux(i, j + 1) - flux(i, j)
      end do
    end do
  end subroutine
end module
