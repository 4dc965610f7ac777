! The directives of whichever model the cases are not written in. Each other_* file implements them.
module other_model
  use, intrinsic :: iso_c_binding, only: c_double, c_int, c_ptr
  implicit none

  abstract interface
    subroutine data_directive(values, count) bind(c)
      import :: c_double, c_int
      integer(c_int), value :: count
      real(c_double) :: values(count)
    end subroutine
  end interface

  ! Enter with a copy to the device, leave with a copy back, and update the host.
  procedure(data_directive), bind(c) :: other_enter, other_exit, other_update

  interface
    ! A kernel that copies in and out, unless the array is present.
    subroutine other_add(values, count, amount) bind(c)
      import :: c_double, c_int
      integer(c_int), value :: count, amount
      real(c_double) :: values(count)
    end subroutine

    subroutine other_add_on_device(device, count, amount) bind(c)
      import :: c_int, c_ptr
      type(c_ptr), value :: device
      integer(c_int), value :: count, amount
    end subroutine
  end interface
end module
