! A program of an earlier release: the module is that release's.
program old
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  use copresent
  implicit none
  real(c_double), allocatable, target :: a(:, :)
  type(copresent_entry_info) :: entry
  type(copresent_statistics) :: totals
  interface
    subroutine add_ten(values, count) bind(C)
      import
      integer(c_int), value :: count
      real(c_double) :: values(count)
    end subroutine
  end interface

  allocate (a(16, 4), source=1.0_c_double)
  if (copresent_share(a) /= COPRESENT_ABSENT) error stop "shared what nobody has"
  if (len(copresent_last_error_text()) == 0) error stop "no message"

  call check(copresent_enter(a, COPRESENT_TO_DEVICE))
  call check(copresent_set_name(a, "grid"))
  call check(copresent_describe(a, entry))
  if (entry%bytes /= 512 .or. copresent_text(entry%name) /= "grid") error stop "wrong entry"

  call add_ten(a, size(a))
  call check(copresent_update(a(1:8, :), COPRESENT_TO_HOST))
  if (any(nint(a(1:8, :)) /= 11) .or. any(nint(a(9:, :)) /= 1)) error stop "wrong section"
  call check(copresent_exit(a, COPRESENT_TO_HOST))
  if (any(nint(a) /= 11)) error stop "wrong result"

  call check(copresent_get_statistics(totals))
  if (totals%bytes_to_device /= 512 .or. totals%bytes_to_host /= 768) error stop "wrong totals"

contains

  subroutine check(status)
    integer(copresent_status), intent(in) :: status

    if (status /= COPRESENT_OK) error stop copresent_last_error_text()
  end subroutine

end program
