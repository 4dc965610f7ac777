! The kernels of a structured hydrodynamics code, once for each model: nested loops on
! explicit-shape arrays, thin loops along the halo, and a reduction.
#ifdef _OPENACC
#define SWEEP_NAME "openacc_sweep"
#define HALO_NAME "openacc_halo"
#else
#define SWEEP_NAME "openmp_sweep"
#define HALO_NAME "openmp_halo"
#endif

subroutine sweep(n, new, old) bind(C, name=SWEEP_NAME)
  use iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), intent(in) :: n
  real(c_double), intent(inout) :: new(0:n+1, 0:n+1), old(0:n+1, 0:n+1)
  integer :: j, k

  !$acc parallel loop present(new, old)
  !$omp target parallel do collapse(2)
  do k = 1, n
    !$acc loop
    do j = 1, n
      new(j, k) = 1 + 0.25d0*(old(j-1, k) + old(j+1, k) + old(j, k-1) + old(j, k+1))
    end do
  end do
end subroutine sweep

subroutine halo(n, field) bind(C, name=HALO_NAME)
  use iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), intent(in) :: n
  real(c_double), intent(inout) :: field(0:n+1, 0:n+1)
  integer :: j, k, side, inner

  do side = 0, n + 1, n + 1
    inner = max(1, side - 1)
    !$acc parallel loop present(field)
    !$omp target parallel do collapse(2)
    do j = 1, n
      !$acc loop
      do k = side, side
        field(j, k) = field(j, inner)
      end do
    end do
    !$acc parallel loop present(field)
    !$omp target parallel do collapse(2)
    do k = 1, n
      !$acc loop
      do j = side, side
        field(j, k) = field(inner, k)
      end do
    end do
  end do
end subroutine halo

! flang 19 cannot compile a reduction for a GPU, so OpenMP's is in C.
#ifdef _OPENACC
subroutine total(n, field, result) bind(C, name="openacc_total")
  use iso_c_binding, only: c_double, c_int
  implicit none
  integer(c_int), intent(in) :: n
  real(c_double), intent(inout) :: field(0:n+1, 0:n+1)
  real(c_double), intent(out) :: result
  real(c_double) :: mass
  integer :: j, k

  mass = 0
  !$acc parallel loop present(field) reduction(+:mass)
  do k = 1, n
    !$acc loop reduction(+:mass)
    do j = 1, n
      mass = mass + field(j, k)
    end do
  end do
  result = mass
end subroutine total
#endif
