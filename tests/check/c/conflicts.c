/* The two sides of a conflict, so that each can come from any model. */
#include "cases.h"

TEST_THIS_MODEL(enter) {
    double *field = shared;
    int count = is_faulty ? HALF : COUNT;
#pragma acc enter data copyin(field[0:count])         // @first
#pragma omp target enter data map(to: field[0:count]) // @first
}

TEST_THIS_MODEL(compute) {
    double *whole = shared;
#pragma acc parallel loop copy(whole[0:COUNT]) // @compute
#pragma omp target map(whole[0:COUNT])         // @compute
    ADD_TO_EACH(whole, COUNT, 1)
}

TEST_THIS_MODEL(region) {
    double *whole = shared;
#pragma acc data copy(whole[0:COUNT])       // @region
#pragma omp target data map(whole[0:COUNT]) // @region
    {
        repeats++;
    }
}

TEST_THIS_MODEL(update) {
    double *whole = shared;
#pragma acc update self(whole[0:COUNT])        // @update
#pragma omp target update from(whole[0:COUNT]) // @update
}

TEST_THIS_MODEL(leave) {
    double *field = shared;
#pragma acc exit data copyout(field[0:COUNT])
#pragma omp target exit data map(from: field[0:COUNT])
}

/* GCC 12's OpenMP has no `present` modifier. */
#if defined _OPENACC || defined __clang__
TEST_THIS_MODEL(absent) {
    double *values = new_array();
#pragma acc data copy(values[0:COUNT]) if(!is_faulty)
#pragma omp target data map(values[0:COUNT]) if(!is_faulty)
    {
#pragma acc parallel loop present(values[0:COUNT])      // @absent
#pragma omp target map(present, alloc: values[0:COUNT]) // @absent
        ADD_TO_EACH(values, COUNT, 1)
    }
}
#endif
