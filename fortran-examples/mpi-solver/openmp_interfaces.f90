! gfortran's view of openmp_kernels.f90.
module openmp_interfaces
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  implicit none

  interface
    subroutine advance(n, alpha, p, q, x, r) bind(C)
      import
      integer(c_int), intent(in) :: n
      real(c_double), intent(in) :: alpha, p(n), q(n)
      real(c_double), intent(inout) :: x(n), r(n)
    end subroutine

    subroutine turn(n, beta, r, p) bind(C)
      import
      integer(c_int), intent(in) :: n
      real(c_double), intent(in) :: beta, r(n)
      real(c_double), intent(inout) :: p(n)
    end subroutine

    integer(c_int) function openmp_device() bind(C)
      import
    end function
  end interface
end module
