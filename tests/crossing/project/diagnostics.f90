module diagnostics
  use fields
  implicit none

contains

  subroutine report(label, s)
    character(*), intent(in) :: label
    type(state), intent(in) :: s
    real(wp) :: squares
    squares = sum_over_ranks(sum(s%u(:, 1:grid%ny)**2))
    if (rank == 0) print '(2a, i0, a, f0.6)', label, ' step ', s%step, ': ', squares
  end subroutine
end module
