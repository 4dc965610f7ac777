#include "checks.inc"

! Assertions and shorthands for the Fortran cases.
module support
  use, intrinsic :: iso_c_binding
  use copresent
  implicit none

#ifdef __flang__
  character(len=*), parameter :: compiler = "flang_"
#else
  character(len=*), parameter :: compiler = "gfortran_"
#endif

contains

  subroutine require(condition, line)
    logical, intent(in) :: condition
    integer, intent(in) :: line

    if (.not. condition) then
      print "(a, i0, 2a)", "check failed in line ", line, "; ", copresent_last_error_text()
      error stop 2
    end if
  end subroutine

  subroutine require_status(actual, expected, words, line)
    integer(copresent_status), intent(in) :: actual, expected
    character(len=*), intent(in) :: words
    integer, intent(in) :: line

    if (actual /= expected) print "(2a)", "the call gave ", copresent_status_name(actual)
    call require(actual == expected, line)
    call require(index(copresent_last_error_text(), words) > 0, line)
  end subroutine

  type(copresent_statistics) function statistics()
    statistics = copresent_statistics()
    CHECK_OK(copresent_get_statistics(statistics))
  end function

  integer(c_int64_t) function live_mappings()
    type(copresent_statistics) :: totals

    totals = statistics()
    live_mappings = totals%live_mappings
  end function

  type(copresent_entry_info) function entry_at(host)
    type(c_ptr), intent(in) :: host

    entry_at = copresent_entry_info()
    CHECK_OK(copresent_describe_ptr(host, entry_at))
  end function

  ! Later work on the queue waits until the caller signals the event.
  integer(copresent_event) function close_gate(queue) result(gate)
    integer(copresent_queue), intent(in) :: queue

    gate = 0
    CHECK_OK(copresent_event_create(gate))
    CHECK_OK(copresent_queue_wait_event(queue, gate))
  end function

  ! Whether the work now on the queue is still unfinished after it has had time to run.
  logical function is_held_back(queue)
    integer(copresent_queue), intent(in) :: queue
    integer(c_int64_t), parameter :: pause_ns = 100000000
    integer(copresent_event) :: event

    event = 0
    CHECK_OK(copresent_event_record(queue, event))
    is_held_back = copresent_event_wait(event, pause_ns) == COPRESENT_PENDING
    CHECK_OK(copresent_event_destroy(event))
  end function

end module
