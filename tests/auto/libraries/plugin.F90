! The first three functions of plugin.h, on a module variable.
module plugin
  use, intrinsic :: iso_c_binding
  implicit none
  integer(c_int), target :: factors(4) = 10 + VARIANT
  !$acc declare copyin(factors)
  !$omp declare target(factors)
contains
  type(c_ptr) function plugin_factor() bind(c)
    plugin_factor = c_loc(factors)
  end function

  subroutine plugin_set_factor(factor) bind(c)
    integer(c_int), value :: factor
    factors(1) = factor
    !$acc update device(factors(1:1))
    !$omp target update to(factors)
  end subroutine

  integer(c_int) function plugin_scale(given) bind(c)
    integer(c_int), value :: given
    integer(c_int) :: product
    product = given
    !$acc serial copy(product)
    !$omp target map(tofrom: product)
    product = product * factors(1)
    !$omp end target
    !$acc end serial
    plugin_scale = product
  end function
end module
