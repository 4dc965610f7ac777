! Two ways to fill the halo of p on the device from the neighbours' edges.
module halos
  use, intrinsic :: iso_c_binding, only: c_loc
  use checks, only: require
  use copresent, only: copresent_to_device, copresent_to_host, copresent_update
  use messages, only: swap_with_rank
  use problem, only: dp
  use strips, only: left, nobody, right, strip
  implicit none
  private
  public :: exchange_halos

contains

  ! Even and odd ranks start on opposite sides, so all pairs swap at once.
  subroutine exchange_halos(s, by_device_pointer)
    type(strip), intent(inout) :: s
    logical, intent(in) :: by_device_pointer
    integer :: parity, side, edge(left:right), halo(left:right)

    edge = [1, s%nx]
    halo = [0, s%nx + 1]
    do parity = 0, 1
      do side = left, right
        if (s%neighbour(side) == nobody) cycle
        if (modulo(s%neighbour(side) + side, 2) /= parity) cycle
        if (by_device_pointer) then
          call swap_on_device(s%p, s%ny, s%neighbour(side), edge(side), halo(side))
        else
          call swap_through_host(s%p, s%ny, s%neighbour(side), edge(side), halo(side))
        end if
      end do
    end do
  end subroutine

  ! Each strided update is one two-dimensional copy, and moves only the section.
  subroutine swap_through_host(p, ny, other, edge, halo)
    real(dp), intent(inout) :: p(0:, 0:)
    integer, intent(in) :: ny, other, edge, halo
    real(dp), target :: sent(ny), received(ny)

    call require(copresent_update(p(edge, 1:ny), copresent_to_host))
    sent = p(edge, 1:ny)
    call swap_with_rank(other, c_loc(sent), c_loc(received), ny)
    p(halo, 1:ny) = received
    call require(copresent_update(p(halo, 1:ny), copresent_to_device))
  end subroutine

  ! For an MPI that can reach device memory.
  subroutine swap_on_device(p, ny, other, edge, halo)
    real(dp), intent(inout) :: p(0:, 0:)
    integer, intent(in) :: ny, other, edge, halo
    real(dp), target :: sent(ny), received(ny)
    integer :: j

    !$acc data create(sent, received)
    !$acc parallel loop present(p)
    do j = 1, ny
      sent(j) = p(edge, j)
    end do
    !$acc host_data use_device(sent, received)
    call swap_with_rank(other, c_loc(sent), c_loc(received), ny)
    !$acc end host_data
    !$acc parallel loop present(p)
    do j = 1, ny
      p(halo, j) = received(j)
    end do
    !$acc end data
  end subroutine
end module
