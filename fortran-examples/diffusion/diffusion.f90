! Heat spreads through a plate whose edges the host sets. The arrays are members of a derived type,
! and the kernels get them with explicit shapes.
module plate
  implicit none

  type chunk_type
    real(8), allocatable :: density(:, :), energy(:, :), flux(:, :)
  end type

contains

  subroutine find_flux(n, density, energy, flux)
    integer, intent(in) :: n
    real(8), intent(in) :: density(n, n), energy(0:n + 1, 0:n + 1)
    real(8), intent(out) :: flux(n, n)
    integer :: i, j

    !$acc parallel loop collapse(2) present(density, energy, flux)
    do j = 1, n
      do i = 1, n
        flux(i, j) = (energy(i - 1, j) + energy(i + 1, j) + energy(i, j - 1) + energy(i, j + 1) &
          - 4*energy(i, j))/density(i, j)
      end do
    end do
  end subroutine

  subroutine apply_flux(n, flux, energy)
    integer, intent(in) :: n
    real(8), intent(in) :: flux(n, n)
    real(8), intent(inout) :: energy(0:n + 1, 0:n + 1)
    integer :: i, j

    !$acc parallel loop collapse(2) present(flux, energy)
    do j = 1, n
      do i = 1, n
        energy(i, j) = energy(i, j) + 0.2d0*flux(i, j)
      end do
    end do
  end subroutine

  ! The plate wraps around, so each edge gets the line from the other side.
  subroutine wrap_edges(n, energy)
    integer, intent(in) :: n
    real(8), intent(inout) :: energy(0:n + 1, 0:n + 1)

    !$acc update self(energy(1:n, n))
    energy(1:n, 0) = energy(1:n, n)
    !$acc update self(energy(1:n, 1))
    energy(1:n, n + 1) = energy(1:n, 1)
    !$acc update device(energy(1:n, 0))
    !$acc update device(energy(1:n, n + 1))
  end subroutine

  real(8) function heat(n, density, energy)
    integer, intent(in) :: n
    real(8), intent(in) :: density(n, n), energy(0:n + 1, 0:n + 1)
    real(8) :: total
    integer :: i, j

    total = 0
    !$acc parallel loop collapse(2) present(density, energy) reduction(+:total)
    do j = 1, n
      do i = 1, n
        total = total + density(i, j)*energy(i, j)
      end do
    end do
    heat = total
  end function

  subroutine simulate(n, steps, density, energy, flux)
    integer, intent(in) :: n, steps
    real(8), intent(in) :: density(n, n)
    real(8), intent(inout) :: energy(0:n + 1, 0:n + 1), flux(n, n)
    integer :: step

    !$acc data copyin(density(1:n, 1:n)) copy(energy(0:n + 1, 0:n + 1)) create(flux(1:n, 1:n))
    do step = 1, steps
      call wrap_edges(n, energy)
      call find_flux(n, density, energy, flux)
      call apply_flux(n, flux, energy)
    end do
    print '(a, f14.6)', 'heat:  ', heat(n, density, energy)
    !$acc end data
    print '(a, f14.6)', 'spread:', sum(energy**2)
  end subroutine

end module

program diffusion
  use plate
  implicit none
  type(chunk_type) :: chunk
  character(16) :: argument
  integer :: n, i, j

  n = 48
  call get_command_argument(1, argument)
  if (argument /= '') read (argument, *) n
  allocate (chunk%density(n, n), chunk%energy(0:n + 1, 0:n + 1), chunk%flux(n, n))
  chunk%energy = 0
  do j = 1, n
    do i = 1, n
      chunk%density(i, j) = 1 + mod(i + 2*j, 5)
      chunk%energy(i, j) = 1 + sin(0.3d0*i)*cos(0.7d0*j)
    end do
  end do
  call simulate(n, 20, chunk%density, chunk%energy, chunk%flux)
  deallocate (chunk%density, chunk%energy, chunk%flux)
end program
