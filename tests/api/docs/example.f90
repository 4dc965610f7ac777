! The code in docs/fortran.md.
program example
  use, intrinsic :: iso_c_binding, only: c_int
  use copresent
  implicit none
  integer(c_int), allocatable, target :: a(:, :)
  integer(copresent_event) :: event
  interface
    subroutine flang_add(values, count, amount) bind(C)
      import
      integer(c_int), value :: count, amount
      integer(c_int) :: values(count)
    end subroutine

    subroutine wait_in_task(event)
      import
      integer(copresent_event), intent(in) :: event
    end subroutine
  end interface

  allocate (a(128, 4), source=1)

  !$acc data copy(a)
  call check(copresent_share(a))
  call flang_add(a, size(a), 10)
  call check(copresent_update(a(1:64, :), COPRESENT_TO_HOST))
  if (any(a(1:64, :) /= 11) .or. any(a(65:, :) /= 1)) error stop "wrong section"
  call check(copresent_unshare(a))
  !$acc end data

  if (any(a /= 11)) error stop "wrong result"
  call check(copresent_event_record_queue(1, event))
  call wait_in_task(event)
  call check(copresent_event_query(event))

contains

  subroutine check(status)
    integer(copresent_status), intent(in) :: status

    if (status /= COPRESENT_OK) error stop copresent_last_error_text()
  end subroutine

end program
