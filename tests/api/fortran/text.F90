#include "checks.inc"

! Strings, derived types and callbacks.
module text
  use, intrinsic :: iso_c_binding
  use support
  implicit none

contains

  subroutine strings() bind(C, name=compiler//"strings")
    integer, target :: values(4)
    character(len=20) :: name
    character(len=8) :: start
    character(len=:), allocatable :: message
    type(copresent_entry_info) :: info

    CHECK(copresent_status_name(COPRESENT_BUSY)//"." == "COPRESENT_BUSY.")
    CHECK(index(copresent_version(), ".") > 1)
    CHECK(verify(copresent_version(), "0123456789.") == 0)
    CHECK(len(copresent_last_error_text()) == 0)

    CHECK_ERROR(copresent_unshare(values), COPRESENT_ABSENT, "0x")
    message = copresent_last_error_text()
    CHECK(copresent_last_error(start, len(start, c_size_t)) == len(message))
    CHECK(start == message(:7)//c_null_char)

    name = "pressure"
    CHECK_OK(copresent_enter(values, 0))
    CHECK_OK(copresent_set_name(values, name))
    CHECK_OK(copresent_describe(values, info))
    CHECK(copresent_text(info%name)//"." == "pressure.")
    CHECK(index(copresent_dump_text(), "pressure") > 0)
    CHECK_OK(copresent_set_name_ptr(c_loc(values), "density"//c_null_char))
    CHECK(index(copresent_dump_text(), "density") > 0)
    CHECK_OK(copresent_shutdown())
  end subroutine

  subroutine struct_sizes() bind(C, name=compiler//"struct_sizes")
    type(copresent_device_info) :: device
    type(copresent_entry_info) :: entry
    type(copresent_statistics) :: totals
    type(copresent_runtime_info) :: runtime

    CHECK(device%struct_size == c_sizeof(device))
    CHECK(entry%struct_size == c_sizeof(entry))
    CHECK(totals%struct_size == c_sizeof(totals))
    CHECK(runtime%struct_size == c_sizeof(runtime))

    CHECK_OK(copresent_describe_device(0, device))
    CHECK(any(device%kind == [COPRESENT_DEVICE_CPU, COPRESENT_DEVICE_CUDA]))
    CHECK(len(copresent_text(device%name)) > 0)
  end subroutine

  integer(c_int) function add_bytes(info, total) bind(C, name="")
    type(copresent_entry_info), intent(in) :: info
    integer(c_size_t), intent(inout) :: total

    total = total + info%bytes
    add_bytes = 0
  end function

  subroutine visiting_entries() bind(C, name=compiler//"visiting_entries")
    integer(c_int), target :: small(3), large(10)
    integer(c_size_t), target :: total

    total = 0
    CHECK_OK(copresent_enter(small, 0))
    CHECK_OK(copresent_enter(large, 0))
    CHECK_OK(copresent_for_each(c_funloc(add_bytes), c_loc(total)))
    CHECK(total == c_sizeof(small) + c_sizeof(large))
    CHECK_OK(copresent_shutdown())
  end subroutine

end module
