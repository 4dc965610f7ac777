! The half of the solver that is still OpenACC.
module openacc_kernels
  use problem, only: diagonal, dp
  use strips, only: strip
  implicit none

contains

  ! q = A p
  subroutine apply_stencil(s)
    type(strip), intent(inout) :: s
    integer :: i, j

    !$acc parallel loop collapse(2) present(s)
    do j = 1, s%ny
      do i = 1, s%nx
        s%q(i, j) = diagonal*s%p(i, j) &
                    - s%p(i - 1, j) - s%p(i + 1, j) - s%p(i, j - 1) - s%p(i, j + 1)
      end do
    end do
  end subroutine

  ! Leaves out the halo. GCC's gangs add their sums one at a time, so it asks for few gangs.
  real(dp) function local_dot(a, b) result(total)
    real(dp), intent(in) :: a(:, :), b(:, :)
    integer :: i, j, last_i, last_j

    ! GCC multiplies the trip counts of collapsed loops, so two negative ones would run the body.
    last_i = max(size(a, 1) - 1, 1)
    last_j = max(size(a, 2) - 1, 1)
    total = 0
    !$acc parallel loop collapse(2) num_gangs(128) reduction(+:total) present(a, b)
    do j = 2, last_j
      do i = 2, last_i
        total = total + a(i, j)*b(i, j)
      end do
    end do
  end function
end module
