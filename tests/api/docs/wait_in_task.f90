subroutine wait_in_task(event)
  use, intrinsic :: iso_c_binding, only: c_funloc
  use omp_lib
  use copresent
  implicit none
  integer(copresent_event), intent(in) :: event
  integer(omp_event_handle_kind) :: done

  !$omp task detach(done)
  if (copresent_event_fulfill(event, c_funloc(omp_fulfill_event), done) /= COPRESENT_OK) error stop
  !$omp end task
  !$omp taskwait
end subroutine
