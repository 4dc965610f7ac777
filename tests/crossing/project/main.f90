! Diffusion along the rows' direction, with heating and decay, on strips of a periodic domain.
program diffuse
  use start
  use halo
  use flux_kernel
  use update_kernel
  use source_kernel
  use decay_kernel
  use diagnostics
  implicit none
  type(state), target :: s
  integer :: error

  call set_up(s)
  call report('host before', s)
  call run(s%u, s%flux)
  call report('host after', s)
  call mpi_finalize(error)

contains

  subroutine run(u, flux)
    real(wp), target :: u(:, 0:), flux(:, :)
    !$acc data copy(u) create(flux) copyin(heating)
    do while (s%step < steps)
      call exchange(u)
      call find_flux(u, flux)
      call apply_flux(u(:, 1:grid%ny), flux)
      if (mod(s%step, 2) == 0) call add_heat(u)
      if (mod(s%step, 2) == 1) call add_heat(u, factor=2.0_wp)
      call finish_step(s)
    end do
    !$acc end data
  end subroutine
end program
