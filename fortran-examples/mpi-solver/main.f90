! Conjugate gradients on MPI ranks, half in OpenACC and half in OpenMP.
!
!   mpirun -n 4 copresent run -- solver [NX NY [strided|device]]
program solver
  use, intrinsic :: iso_c_binding, only: c_int64_t, c_sizeof
  use checks, only: agreed_device, bytes_moved, fail
  use copresent, only: copresent_device_cpu, copresent_device_info
  use halos, only: exchange_halos
  use messages
  use openacc_kernels, only: apply_stencil, local_dot
  use openmp_interfaces, only: advance, turn
  use problem, only: dp, reduction, serial_solution
  use strips
  implicit none

  type(strip) :: s
  type(copresent_device_info) :: device
  integer :: rank, ranks, nx, ny, iterations
  integer(c_int64_t) :: moved_before
  logical :: by_device_pointer

  call messages_start(rank, ranks)
  nx = size_argument(1, default=96)
  ny = size_argument(2, default=64)
  call create_strip(s, nx, ny, rank, ranks)
  call move_to_device(s)
  device = agreed_device()
  by_device_pointer = wants_device_pointers()

  moved_before = bytes_moved()
  call solve()
  call check_traffic(bytes_moved() - moved_before)
  call fetch_solution(s)
  call check_solution(serial_solution(nx, ny))
  call report()
  call messages_stop()

contains

  subroutine solve()
    integer, parameter :: most_iterations = 500
    real(dp) :: rr, previous, goal, alpha

    rr = sum_over_ranks(local_dot(s%r, s%r))
    goal = reduction**2*rr
    do iterations = 1, most_iterations
      call exchange_halos(s, by_device_pointer)
      call apply_stencil(s)
      alpha = rr/sum_over_ranks(local_dot(s%p, s%q))
      call advance(size(s%x), alpha, s%p, s%q, s%x, s%r)
      previous = rr
      rr = sum_over_ranks(local_dot(s%r, s%r))
      if (rr <= goal) return
      call turn(size(s%p), rr/previous, s%r, s%p)
    end do
    call fail('no convergence')
  end subroutine

  integer function size_argument(position, default) result(number)
    integer, intent(in) :: position, default
    character(32) :: text
    integer :: status

    number = default
    if (command_argument_count() < position) return
    call get_command_argument(position, text)
    read (text, '(i32)', iostat=status) number
    if (status /= 0 .or. number < 1 .or. number > 8192) then
      call fail("'"//trim(text)//"' is not a size from 1 to 8192")
    end if
  end function

  logical function wants_device_pointers() result(wanted)
    character(32) :: text

    call get_command_argument(3, text)
    select case (text)
    case ('')
      wanted = messages_know_cuda()
    case ('strided')
      wanted = .false.
    case ('device')
      ! Any MPI can reach the memory of the CPU device.
      wanted = .true.
      if (device%kind == copresent_device_cpu) return
      if (.not. messages_know_cuda()) call fail('this MPI is not GPU-aware')
    case default
      wanted = .false.
      call fail("halos go 'strided' or by 'device' pointer, not '"//trim(text)//"'")
    end select
  end function

  subroutine check_traffic(moved)
    integer(c_int64_t), intent(in) :: moved
    integer(c_int64_t) :: halo_bytes

    halo_bytes = 2*count(s%neighbour /= nobody)*c_sizeof(0.0_dp)*s%ny*iterations
    if (moved /= merge(0_c_int64_t, halo_bytes, by_device_pointer)) then
      call fail('the iterations moved something other than the halos')
    end if
  end subroutine

  subroutine check_solution(serial)
    real(dp), intent(in) :: serial(:, :)

    associate (mine => serial(s%offset + 1:s%offset + s%nx, 1:s%ny))
      if (.not. all(abs(s%x(1:s%nx, 1:s%ny) - mine) <= 1e-9_dp)) then
        call fail('the solution differs from the serial one')
      end if
    end associate
  end subroutine

  subroutine report()
    integer :: devices(ranks), widths(ranks)

    call gather_from_ranks(device%number, devices)
    call gather_from_ranks(s%nx, widths)
    if (rank /= 0) return
    print '(a, *(1x, i0))', 'grid lines:', widths
    print '(a, *(1x, i0))', 'devices:', devices
    print '(2a)', 'halos: ', trim(merge('device pointer', 'strided update', by_device_pointer))
    print '(a, i0, a)', 'matches the serial solution after ', iterations, ' iterations'
  end subroutine
end program
