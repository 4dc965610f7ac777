! Maps a variable of each kind, for the summary to name. With an argument, a kernel misses a global.
module mesh
  implicit none
  type field_type
    real(8), allocatable :: density(:, :)
    real(4) :: weights(40)
  end type
  type(field_type), allocatable :: tiles(:)
  real(8) :: gains(8)
  !$acc declare create(gains)
contains
  subroutine upload(n, values)
    integer, intent(in) :: n
    real(8), intent(in) :: values(n)

    !$acc data copyin(values)
    !$acc end data
  end subroutine
end module

program names
  use mesh
  implicit none
  type(field_type) :: chunk
  real(8), pointer :: column(:)
  real(8) :: fixed(0:4, -1:3), gained(8)
  integer :: i

  allocate (chunk%density(96, 96), tiles(3), column(70))
  allocate (tiles(2)%density(-1:6, 9), source=0d0)
  chunk%density = 0
  chunk%weights = 0
  column = 0
  fixed = 0
  !$acc data copyin(chunk%density, column(11:70), fixed)
  !$acc end data
  !$acc data copyin(chunk%weights)
  !$acc end data
  call upload(8*3, tiles(2)%density(:, 4:6))

  gains = 2
  !$acc update device(gains) if(command_argument_count() == 0)
  !$acc parallel loop copyout(gained)
  do i = 1, 8
    gained(i) = gain(i)
  end do
  print *, sum(gained)
  deallocate (column)
contains
  real(8) function gain(i)
    !$acc routine seq
    integer, value :: i

    gain = 3*gains(i) ! @gain
  end function
end program
