module declared
  implicit none
  integer, allocatable :: field(:, :)
  !$acc declare create(field)
end module

program gfortran_gaps
  use declared
  implicit none
  integer :: u(8, 8), beyond(8)
  common /grid/ u, beyond
  character(20) :: name

  call get_command_argument(1, name)
  u = 1
  !$acc enter data copyin(u)
  u = 0
  beyond = -1
  select case (name)
  case ('strip')
    !$acc update self(u(8:8, :))
    if (any(u(8, :) /= 1)) error stop 'the strip has not arrived'
    !$acc update self(u(8:8, :))
    if (any(beyond /= -1)) error stop 'what follows the array was written'
  case ('overrun')
    call download(u, 72)
  case ('declared')
    allocate (field(4, 4))
    !$acc update device(field(:, 2:3))
  end select
  !$acc exit data delete(u)

contains

  subroutine download(values, count)
    integer :: count, values(count)
    !$acc update self(values(2:count))
  end subroutine
end program
