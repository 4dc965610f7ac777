! In a file of its own, so that flang has to find a module that another file defines.
module step
  use, intrinsic :: iso_c_binding, only: c_double
  implicit none
  real(c_double), parameter :: increment = 1
end module step
