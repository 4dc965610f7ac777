#include "checks.inc"

! Arrays of any type and rank reach the library at their own address.
module arrays
  use, intrinsic :: iso_c_binding
  use support
  implicit none

  type :: particle
    integer(c_int64_t) :: id
    real(c_double) :: position(3)
  end type

  abstract interface
    subroutine kernel(values, count, amount) bind(C)
      import
      integer(c_int), value :: count, amount
      integer(c_int) :: values(count)
    end subroutine
  end interface
  procedure(kernel), bind(C) :: gfortran_add, flang_add

contains

  ! The table's only entry must be this range. Removes it.
  subroutine check_only_entry(host, bytes)
    type(c_ptr), intent(in) :: host
    integer, intent(in) :: bytes
    type(copresent_entry_info) :: info

    info = entry_at(host)
    CHECK(c_associated(info%host, host))
    CHECK(info%bytes == bytes)
    CHECK_OK(copresent_exit(host, info%bytes, 0))
    CHECK(live_mappings() == 0)
  end subroutine

  subroutine any_type_and_rank() bind(C, name=compiler//"any_type_and_rank")
    integer(c_int16_t), target :: scalar
    complex(c_double), target :: waves(-2:2)
    character(len=5), target :: words(3)
    logical(c_bool), allocatable, target :: mask(:, :, :, :, :, :, :)
    type(particle), target :: particles(4)
    real(c_float), target :: grid(4, 5)

    allocate (mask(2, 1, 2, 1, 2, 1, 3))
    CHECK_OK(copresent_enter(scalar, 0))
    call check_only_entry(c_loc(scalar), 2)
    CHECK_OK(copresent_enter(waves, 0))
    call check_only_entry(c_loc(waves), 5*16)
    CHECK_OK(copresent_enter(words, 0))
    call check_only_entry(c_loc(words(1)(1:1)), 3*5)
    CHECK_OK(copresent_enter(mask, 0))
    call check_only_entry(c_loc(mask), 24)
    CHECK_OK(copresent_enter(particles, 0))
    call check_only_entry(c_loc(particles), 4*32)

    CHECK_OK(copresent_enter(grid(:, 2:3), 0))
    call check_only_entry(c_loc(grid(1, 2)), 8*4)
    CHECK_OK(copresent_enter(grid(2:4, 2:2), 0))
    call check_only_entry(c_loc(grid(2, 2)), 3*4)
    CHECK_OK(copresent_enter(particles(2)%position, 0))
    call check_only_entry(c_loc(particles(2)%position), 3*8)
  end subroutine

  subroutine enter_assumed_shape(values, expected, words)
    integer, target :: values(:, :)
    integer(copresent_status), intent(in) :: expected
    character(len=*), intent(in) :: words

    CHECK_ERROR(copresent_enter(values, 0), expected, words)
  end subroutine

  subroutine enter_assumed_size(values)
    integer, target :: values(4, *)

    CHECK_ERROR(copresent_enter(values, 0), COPRESENT_NOT_CONTIGUOUS, "assumed-size")
    CHECK_OK(copresent_enter(c_loc(values), 16_c_size_t, 0))
  end subroutine

  ! A temporary copy would be contiguous, so each refusal also shows that none was made.
  subroutine strided_and_assumed_size() bind(C, name=compiler//"strided_and_assumed_size")
    integer(copresent_status), parameter :: refused = COPRESENT_NOT_CONTIGUOUS
    integer, target :: grid(4, 5)
    type(particle), target :: particles(4)
    type(c_ptr) :: device

    device = c_null_ptr
    CHECK_OK(copresent_alloc(c_sizeof(grid), device))
    CHECK_ERROR(copresent_associate(grid(1:2, :), device), refused, "stride")
    CHECK_ERROR(copresent_share(grid(1, :)), refused, "stride")
    CHECK_ERROR(copresent_enter(grid(4:1:-1, 1), 0), refused, "stride")
    CHECK_ERROR(copresent_enter(particles%id, 0), refused, "stride")
    call enter_assumed_shape(grid(:, ::2), refused, "stride")
    CHECK(live_mappings() == 0)

    call enter_assumed_shape(grid, COPRESENT_OK, "")
    call check_only_entry(c_loc(grid), 20*4)
    call enter_assumed_size(grid)
    call check_only_entry(c_loc(grid), 16)
    CHECK_OK(copresent_free(device))
  end subroutine

  subroutine empty_arrays() bind(C, name=compiler//"empty_arrays")
    integer, allocatable, target :: empty(:, :)
    integer, target :: live(8)
    type(copresent_entry_info) :: info

    allocate (empty(5, 0))
    CHECK_OK(copresent_share(empty))
    CHECK_OK(copresent_unshare(empty))
    CHECK_OK(copresent_associate(empty, c_null_ptr))
    CHECK_OK(copresent_disassociate(empty))
    CHECK_OK(copresent_enter(empty, COPRESENT_TO_DEVICE))
    CHECK_OK(copresent_update(empty, COPRESENT_TO_HOST))
    CHECK_OK(copresent_exit(empty, COPRESENT_TO_HOST))
    CHECK(live_mappings() == 0)

    CHECK_OK(copresent_enter(live, 0))
    CHECK_OK(copresent_share(live))
    CHECK_OK(copresent_share(live(3:2)))
    CHECK_OK(copresent_unshare(live(3:2)))
    CHECK_OK(copresent_exit(live(3:2), 0))
    CHECK_OK(copresent_describe(live, info))
    CHECK(info%share_count == 1 .and. info%dynamic_count == 1)
    CHECK_OK(copresent_shutdown())
  end subroutine

  subroutine share_as_full_size(values)
    real(c_double), target :: values(10, 10)

    CHECK_ERROR(copresent_share(values), COPRESENT_PARTIAL, "792 bytes")
  end subroutine

  subroutine placeholder_as_dummy() bind(C, name=compiler//"placeholder_as_dummy")
    real(c_double), allocatable, target :: placeholder(:, :)

    allocate (placeholder(1, 1))
    CHECK_OK(copresent_enter(placeholder, 0))
    call share_as_full_size(placeholder)
    call check_only_entry(c_loc(placeholder), 8)
  end subroutine

  subroutine release_after_deallocate() bind(C, name=compiler//"release_after_deallocate")
    integer(c_int), allocatable, target :: values(:)
    integer(copresent_mapping) :: mapping
    type(c_ptr) :: device, found

    allocate (values(8))
    device = c_null_ptr
    found = c_null_ptr
    mapping = 0
    CHECK_OK(copresent_alloc(32_c_size_t, device))
    CHECK_OK(copresent_associate(values, device))
    CHECK_OK(copresent_hold(values(3:4), found))
    CHECK_OK(copresent_host_address(found, found))
    CHECK(c_associated(found, c_loc(values(3))))
    CHECK_ERROR(copresent_disassociate(values), COPRESENT_BUSY, "held")
    CHECK_OK(copresent_unhold(values))
    CHECK_OK(copresent_mapping_of(values, mapping))

    deallocate (values)
    CHECK_OK(copresent_release(mapping, found))
    CHECK(c_associated(found, device))
    CHECK_OK(copresent_free(device))
  end subroutine

  subroutine kernels_of_both_compilers() bind(C, name=compiler//"kernels_of_both_compilers")
    integer(c_int), allocatable, target :: values(:)
    integer(copresent_region) :: region

    allocate (values(100), source=1)
    region = 0
    CHECK_OK(copresent_region_begin(region))
    CHECK_OK(copresent_region_map(values, ior(COPRESENT_TO_DEVICE, COPRESENT_TO_HOST)))
    call gfortran_add(values, size(values), 10)
    call flang_add(values, size(values), 100)
    CHECK(all(values == 1))
    CHECK_OK(copresent_region_end(region))
    CHECK(all(values == 111))
  end subroutine

end module
