! One implicit step of the heat equation on an nx by ny grid that is zero outside: A x = b, where
! A is the five-point stencil with `diagonal` in the middle and -1 for each neighbour.
module problem
  use, intrinsic :: iso_c_binding, only: dp => c_double
  implicit none

  real(dp), parameter :: diagonal = 4.25_dp
  ! Conjugate gradients stop when the residual's norm has fallen by this factor.
  real(dp), parameter :: reduction = 1e-12_dp

contains

  pure real(dp) function right_side(i, j)
    integer, intent(in) :: i, j

    right_side = sin(0.3_dp*i + 0.1_dp*j) + cos(0.05_dp*i*j)
  end function

  ! The whole solution by Gauss-Seidel sweeps, which shares no code with the offloaded solver.
  function serial_solution(nx, ny) result(solution)
    integer, intent(in) :: nx, ny
    real(dp), allocatable :: solution(:, :), x(:, :), b(:, :)
    ! Each sweep shrinks the error by (4/diagonal)**2 or more.
    integer, parameter :: sweeps = 300
    integer :: sweep, i, j

    allocate (x(0:nx + 1, 0:ny + 1), source=0.0_dp)
    b = reshape([((right_side(i, j), i=1, nx), j=1, ny)], [nx, ny])
    do sweep = 1, sweeps
      do j = 1, ny
        do i = 1, nx
          x(i, j) = (b(i, j) + x(i - 1, j) + x(i + 1, j) + x(i, j - 1) + x(i, j + 1))/diagonal
        end do
      end do
    end do
    solution = x(1:nx, 1:ny)
  end function
end module
