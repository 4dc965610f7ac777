module ranks
  use kinds
  use mpi
  implicit none
  integer :: rank, rank_count

contains

  subroutine start_ranks()
    integer :: error
    call mpi_init(error)
    call mpi_comm_rank(mpi_comm_world, rank, error)
    call mpi_comm_size(mpi_comm_world, rank_count, error)
  end subroutine

  real(wp) function sum_over_ranks(part) result(whole)
    real(wp), intent(in) :: part
    integer :: error
    call mpi_allreduce(part, whole, 1, mpi_double_precision, mpi_sum, mpi_comm_world, error)
  end function
end module
