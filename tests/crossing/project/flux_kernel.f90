module flux_kernel
  use constants
  implicit none

contains

  subroutine find_flux(u, flux)
    real(wp), intent(in) :: u(:, 0:)
    real(wp), intent(inout) :: flux(:, :)
    integer :: i, j, nx, ny
    nx = size(flux, 1)
    ny = size(flux, 2)
    !$acc parallel loop collapse(2) present(u, flux)
    do j = 1, ny
      do i = 1, nx
        flux(i, j) = conductivity * (u(i, j) - u(i, j - 1))
      end do
    end do
  end subroutine
end module
