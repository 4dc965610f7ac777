module updates
  use kinds
  implicit none
contains
  subroutine apply_flux(n, u, flux)
    integer, intent(in) :: n
    real(dp), intent(inout) :: u(n)
    real(dp), intent(in) :: flux(n)
    integer :: i
    !$acc parallel loop present(u, flux)
    do i = 2, n
      u(i) = u(i) + flux(i) - flux(i - 1)
    end do
  end subroutine
end module
