#include "checks.inc"

! Updates of strided sections move those elements and no others.
module sections
  use, intrinsic :: iso_c_binding
  use support
  implicit none

  type :: cell
    integer(c_int16_t) :: tag
    integer(c_int64_t) :: mass
  end type

  integer, parameter :: extents(4) = [6, 5, 4, 3]

contains

  ! `section` lies in `whole`, and is the only part of it that must travel, in either direction.
  subroutine check_round_trip(whole, section)
    integer, target :: whole(:, :, :, :), section(:, :, :, :)
    integer :: numbered(extents(1), extents(2), extents(3), extents(4))
    integer :: expected(extents(1), extents(2), extents(3), extents(4))
    type(copresent_statistics) :: before, after
    integer :: i

    numbered = reshape([(i, i=1, size(whole))], extents)
    whole = 0
    section = 1
    expected = whole*numbered

    whole = 0
    CHECK_OK(copresent_enter(whole, COPRESENT_TO_DEVICE))
    whole = numbered
    before = statistics()
    CHECK_OK(copresent_update(section, COPRESENT_TO_DEVICE))
    after = statistics()
    CHECK(after%bytes_to_device - before%bytes_to_device == 4*size(section))
    CHECK_OK(copresent_exit(whole, COPRESENT_TO_HOST))
    CHECK(all(whole == expected))

    whole = numbered
    CHECK_OK(copresent_enter(whole, COPRESENT_TO_DEVICE))
    whole = 0
    CHECK_OK(copresent_update(section, COPRESENT_TO_HOST))
    CHECK(all(whole == expected))
    CHECK_OK(copresent_exit(whole, 0))
  end subroutine

  subroutine strided_updates() bind(C, name=compiler//"strided_updates")
    integer, target :: a(extents(1), extents(2), extents(3), extents(4))

    call check_round_trip(a, a)
    call check_round_trip(a, a(1:3, :, :, :))
    call check_round_trip(a, a(:, :, 2:2, :))
    call check_round_trip(a, a(6:6, :, :, :))
    call check_round_trip(a, a(2:5, 2:4, 2:3, 1:2))
    call check_round_trip(a, a(::2, ::3, ::2, ::2))
    call check_round_trip(a, a(6:1:-2, :, 4:2:-1, :))
  end subroutine

  subroutine component_updates() bind(C, name=compiler//"component_updates")
    type(cell), target :: cells(3, 4)

    cells = cell(1_c_int16_t, 1)
    CHECK_OK(copresent_enter(cells(:, 1:2), COPRESENT_TO_DEVICE))
    cells = cell(2_c_int16_t, 2)
    CHECK_OK(copresent_update(cells(:, 1:2)%mass, COPRESENT_TO_HOST))
    CHECK(all(cells(:, 1:2)%mass == 1) .and. all(cells%tag == 2))

    CHECK_ERROR(copresent_update(cells(1, :), COPRESENT_TO_HOST), COPRESENT_PARTIAL, "")
    CHECK_ERROR(copresent_update(cells(1, 3:4), COPRESENT_TO_HOST), COPRESENT_ABSENT, "present")
    CHECK(all(cells%tag == 2))
    CHECK_OK(copresent_shutdown())
  end subroutine

  subroutine queued_updates() bind(C, name=compiler//"queued_updates")
    integer, allocatable, target, asynchronous :: a(:, :)
    integer(copresent_queue) :: queue
    integer(copresent_event) :: gate
    type(c_ptr) :: device

    allocate (a(8, 8), source=1)
    queue = 0
    device = c_null_ptr
    CHECK_OK(copresent_queue_create(queue))
    CHECK_OK(copresent_host_register(a))
    CHECK_OK(copresent_host_device_address(a, device))
    CHECK(c_associated(device))
    CHECK_OK(copresent_enter_async(a, COPRESENT_TO_DEVICE, queue))
    CHECK_OK(copresent_mark_pending(a, queue))
    CHECK_OK(copresent_queue_synchronize(queue))

    a = 2
    gate = close_gate(queue)
    CHECK_OK(copresent_update_async(a(1:4, :), COPRESENT_TO_HOST, queue))
    CHECK(is_held_back(queue))
    CHECK(all(a == 2))
    CHECK_OK(copresent_event_signal(gate, COPRESENT_OK))
    CHECK_OK(copresent_queue_synchronize(queue))
    CHECK(all(a(1:4, :) == 1) .and. all(a(5:8, :) == 2))

    CHECK_OK(copresent_exit_async(a, COPRESENT_TO_HOST, queue))
    CHECK_OK(copresent_queue_synchronize(queue))
    CHECK(all(a == 1))
    CHECK_OK(copresent_host_unregister(a))
    CHECK_OK(copresent_queue_destroy(queue))
  end subroutine

  subroutine managed_array() bind(C, name=compiler//"managed_array")
    integer(c_int), pointer :: values(:)
    type(c_ptr) :: managed, device

    managed = c_null_ptr
    device = c_null_ptr
    CHECK_OK(copresent_alloc_managed(64_c_size_t, managed))
    call c_f_pointer(managed, values, [16])
    CHECK_OK(copresent_associate(values, managed))
    CHECK_OK(copresent_prefetch(values, 0, COPRESENT_SYNC))
    CHECK_OK(copresent_lookup(values(5:), device))
    CHECK(c_associated(device, c_loc(values(5))))
    CHECK_OK(copresent_disassociate_ptr(managed))
    CHECK_OK(copresent_free(managed))
  end subroutine

end module
