! The Fortran part of duals.h, which gfortran and flang both compile.
module fields
  use, intrinsic :: iso_c_binding
  implicit none
  real(c_double), bind(c) :: module_dual(64)
  !$acc declare create(module_dual)
  !$omp declare target(module_dual)
contains
#ifdef _OPENACC
  subroutine gfortran_add(amount) bind(c)
#else
  subroutine flang_add(amount) bind(c)
#endif
    real(c_double), value :: amount
    real(c_double) :: step
    integer :: i
    step = amount
    !$acc parallel loop
    !$omp target map(to: step)
    do i = 1, 64
      module_dual(i) = module_dual(i) + step
    end do
    !$omp end target
  end subroutine
end module
