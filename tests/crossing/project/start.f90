module start
  use fields
  use materials
  implicit none

contains

  subroutine set_up(s)
    type(state), intent(out) :: s
    integer :: i, j
    call start_ranks()
    call divide_mesh()
    call load_materials()
    call create_state(s)
    do j = 1, grid%ny
      do i = 1, grid%nx
        s%u(i, j) = mod(i * (grid%first_row + j), 17)
      end do
    end do
  end subroutine
end module
