! Heat spreads along a rod, which cools. The arrays stay on the device for all steps.
program heat
  use iso_c_binding, only: c_double, c_int
  use kinds
  use fluxes
  use updates
  implicit none
  interface
    subroutine cool(n, u) bind(c)
      import
      integer(c_int), value :: n
      real(c_double) :: u(n)
    end subroutine
  end interface
  integer, parameter :: n = 10000, steps = 100
  real(dp), allocatable :: u(:), flux(:), serial(:)
  integer :: i, step

  u = [(real(mod(i, 7), dp), i = 1, n)]
  serial = u
  allocate (flux(n))

  !$acc data copy(u) create(flux)
  do step = 1, steps
    call compute_flux(n, u, flux)
    call apply_flux(n, u, flux)
    call cool(n, u)
  end do
  !$acc end data

  do step = 1, steps
    flux = 0.25_dp * ([serial(2:), serial(n)] - serial)
    serial(2:) = serial(2:) + flux(2:) - flux(:n - 1)
    serial = 0.99_dp * serial
  end do
  if (.not. all(abs(u - serial) < 1e-12_dp)) then
    print '(a)', 'wrong: u differs from the serial code'
    stop 1
  end if
  print '(a)', 'matches the serial code'
end program
