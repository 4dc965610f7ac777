program check_strips
  use openacc
  use strips
  implicit none
  real(8) :: device(n, n + 1, n + 2), expected(n, n + 1, n + 2)
  integer :: i

  device = reshape([(i, i = 1, size(device))], shape(device))
  field = device
  !$acc enter data copyin(field)
  field = -1
  expected = -1

  call download(field, 0, .false.)
  expected(n, :, :) = device(n, :, :)
  if (any(field /= expected)) error stop 'the far face is wrong'
  call download(field, 3, .true.)
  expected(1, :, 2) = device(1, :, 2)
  expected(2:3, 2:4, 4:5) = device(2:3, 2:4, 4:5)
  if (any(field /= expected)) error stop 'an edge or a block is wrong'

  field = -2
  call upload(field, n)
  device(1, :, :) = -2
  device(2:4, 5, 1) = -2
  device(:, :, 3) = -2
  device(5, 6, 7) = -2
  device(:, 2, :) = -2
  !$acc update self(field(n, n:n, n))
  if (.not. acc_is_present(field)) error stop 'the array has left'
  !$acc exit data copyout(field)
  if (any(field /= device)) error stop 'an upload is wrong'
  print '(a)', 'just the sections moved'
end program
