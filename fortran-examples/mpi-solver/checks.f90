! What the solver asks of copresent about itself.
module checks
  use, intrinsic :: iso_c_binding, only: c_int64_t
  use, intrinsic :: iso_fortran_env, only: error_unit
  use copresent
  use openacc, only: acc_get_device_num, acc_get_device_type
  use openmp_interfaces, only: openmp_device
  implicit none
  private
  public :: fail, require, agreed_device, bytes_moved

contains

  subroutine fail(message)
    character(*), intent(in) :: message

    write (error_unit, '(2a)') 'solver: ', message
    stop 1, quiet=.true.
  end subroutine

  subroutine require(status)
    integer(copresent_status), intent(in) :: status

    if (status /= copresent_ok) call fail(copresent_last_error_text())
  end subroutine

  ! The device that copresent, OpenACC and OpenMP are all on, with the same entries.
  type(copresent_device_info) function agreed_device() result(info)
    integer :: device

    device = -1
    call require(copresent_get_device(device))
    if (acc_get_device_num(acc_get_device_type()) /= device) then
      call fail('OpenACC is on another device')
    end if
    if (openmp_device() /= device) call fail('OpenMP is on another device')
    call require(copresent_verify())
    call require(copresent_describe_device(device, info))
  end function

  integer(c_int64_t) function bytes_moved()
    type(copresent_statistics) :: totals

    call require(copresent_get_statistics(totals))
    bytes_moved = totals%bytes_to_device + totals%bytes_to_host
  end function
end module
