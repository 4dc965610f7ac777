module fluxes
  use kinds
  implicit none
contains
  subroutine compute_flux(n, u, flux)
    integer, intent(in) :: n
    real(dp), intent(in) :: u(n)
    real(dp), intent(out) :: flux(n)
    integer :: i
    !$acc parallel loop present(u, flux)
    do i = 1, n
      flux(i) = 0.25_dp * (u(min(i + 1, n)) - u(i))
    end do
  end subroutine
end module
