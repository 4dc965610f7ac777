#include "checks.inc"

! Detached tasks that a copresent event fulfils, given the compiler's own omp_fulfill_event.
module detach
  use, intrinsic :: iso_c_binding
  use omp_lib, only: omp_event_handle_kind, omp_fulfill_event
  use support
  implicit none

  interface
    integer(c_int) function usleep(microseconds) bind(C)
      import
      integer(c_int), value :: microseconds
    end function

    subroutine run_libomp_task(event, team_size, dependent, body, seen) bind(C)
      import
      integer(copresent_event), value :: event
      integer(c_int), value :: team_size
      logical(c_bool), value :: dependent
      type(c_funptr), value :: body
      integer(copresent_status), intent(inout) :: seen
    end subroutine
  end interface

contains

  ! Still running when a task that did not wait for it would start. Returns `outcome`.
  integer(c_int) function slow_work(outcome) bind(C, name="")
    integer(c_int), intent(in) :: outcome

    CHECK(usleep(100000) == 0)
    slow_work = outcome
  end function

  ! Each team size tries one way to pass the routine.
  subroutine fulfill_on(event, handle, team_size) bind(C, name="")
    integer(copresent_event), value :: event
    integer(omp_event_handle_kind), value :: handle
    integer(c_int), value :: team_size

    if (team_size == 1) then
      CHECK_OK(copresent_event_fulfill(event, omp_fulfill_event, handle))
    else
      CHECK_OK(copresent_event_fulfill(event, c_funloc(omp_fulfill_event), handle))
    end if
  end subroutine

  ! The event's status as seen by a dependent task or, without one, after the team's barrier.
  integer(copresent_status) function status_after_task(event, team_size, dependent) result(seen)
    integer(copresent_event), intent(in) :: event
    integer, intent(in) :: team_size
    logical, intent(in) :: dependent
    integer(omp_event_handle_kind) :: handle

    seen = COPRESENT_INTERNAL
#ifdef __flang__
    call run_libomp_task(event, team_size, logical(dependent, c_bool), c_funloc(fulfill_on), seen)
#else
    !$omp parallel num_threads(team_size) private(handle)
    !$omp single
    !$omp task detach(handle) depend(out: seen)
    call fulfill_on(event, handle, team_size)
    !$omp end task
    if (dependent) then
      !$omp task depend(inout: seen) shared(seen)
      seen = copresent_event_query(event)
      !$omp end task
    end if
    !$omp end single
    !$omp end parallel
#endif
    if (.not. dependent) seen = copresent_event_query(event)
  end function

  subroutine check_detach(outcome, expected, dependent)
    integer(c_int), intent(in), target :: outcome
    integer(copresent_status), intent(in) :: expected
    logical, intent(in) :: dependent
    integer(copresent_queue) :: queue
    integer(copresent_event) :: event
    integer :: team_size

    queue = 0
    event = 0
    do team_size = 1, 2
      CHECK_OK(copresent_queue_create(queue))
      CHECK_OK(copresent_queue_call(queue, c_funloc(slow_work), c_loc(outcome)))
      CHECK_OK(copresent_event_record(queue, event))
      CHECK_ERROR(status_after_task(event, team_size, dependent), expected, "")
      ! This time the event is complete from the start.
      CHECK_ERROR(status_after_task(event, team_size, dependent), expected, "")
      CHECK_OK(copresent_event_destroy(event))
      CHECK_OK(copresent_queue_destroy(queue))
    end do
  end subroutine

  subroutine detach_before_a_task() bind(C, name=compiler//"detach_before_a_task")
    call check_detach(0, COPRESENT_OK, dependent=.true.)
    call check_detach(1, COPRESENT_DEVICE_ERROR, dependent=.true.)
  end subroutine

  subroutine detach_before_a_barrier() bind(C, name=compiler//"detach_before_a_barrier")
    call check_detach(0, COPRESENT_OK, dependent=.false.)
    call check_detach(1, COPRESENT_DEVICE_ERROR, dependent=.false.)
  end subroutine

end module
