/* The few MPI calls that the solver makes. MPI's Fortran modules and libraries belong to one
 * compiler release, while its C library serves every compiler. */
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

void messages_start(int *rank, int *ranks) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, ranks);
}

void messages_stop(void) {
    MPI_Finalize();
}

/* Asks the library that is loaded, which need not be the one that this was compiled against. */
bool messages_know_cuda(void) {
#ifdef MPIX_CUDA_AWARE_SUPPORT
    return MPIX_Query_cuda_support();
#else
    return false;
#endif
}

double sum_over_ranks(double value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

void gather_from_ranks(int value, int *values) {
    MPI_Allgather(&value, 1, MPI_INT, values, 1, MPI_INT, MPI_COMM_WORLD);
}

void swap_with_rank(int other, const double *sent, double *received, int count) {
    MPI_Sendrecv(sent, count, MPI_DOUBLE, other, 0, received, count, MPI_DOUBLE, other, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
