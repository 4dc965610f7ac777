! The directives of whichever model the cases are not written in. The other_* files define them.
module other_model
  use, intrinsic :: iso_c_binding, only: c_double, c_int, c_ptr
  implicit none

  ! Each is spelt out, as gfortran 12 can lose `value` in a `procedure(...)` declaration.
  interface
    ! Enters with a copy to the device.
    subroutine other_enter(values, count) bind(c)
      import :: c_double, c_int
      integer(c_int), value :: count
      real(c_double) :: values(count)
    end subroutine

    ! Leaves with a copy to the host.
    subroutine other_exit(values, count) bind(c)
      import :: c_double, c_int
      integer(c_int), value :: count
      real(c_double) :: values(count)
    end subroutine

    ! Updates the host.
    subroutine other_update(values, count) bind(c)
      import :: c_double, c_int
      integer(c_int), value :: count
      real(c_double) :: values(count)
    end subroutine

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
