/* Programs whose reports and summaries are known to the byte. */
#include "cases.h"

/* Nobody maps the table, so it travels with each kernel. The values stay on the device. */
TEST_THIS_MODEL(hidden_copy) {
    static double table[4 * COUNT];
    double *values = new_array();
#pragma acc data copy(values[0:COUNT]) // @resident
#pragma omp target data map(values[0:COUNT]) // @resident
#pragma acc data copy(table) if(!is_faulty)
#pragma omp target data map(table) if(!is_faulty)
    for (int step = 0; step < repeats; step++) {
#pragma acc parallel loop present(values[0:COUNT]) // @hidden_copy
#pragma omp target map(alloc: values[0:COUNT])     // @hidden_copy
        for (int i = 0; i < COUNT; i++) {
            table[i] += values[i];
        }
    }
    CHECK_EQUAL(table[1], repeats);
}

TEST_THIS_MODEL(unchanged_upload) {
    double *values = new_array();
#pragma acc data copyin(values[0:COUNT])          // @unchanged_upload
#pragma omp target data map(to: values[0:COUNT]) // @unchanged_upload
    for (int step = 0; step < repeats; step++) {
        values[0] += !is_faulty;
#pragma acc update device(values[0:COUNT])
#pragma omp target update to(values[0:COUNT])
    }
}

/* The array is mapped once already, so a region would cure nothing. */
TEST_THIS_MODEL(whole_updates) {
    double *values = new_array();
#pragma acc data copy(values[0:COUNT])
#pragma omp target data map(values[0:COUNT])
    for (int step = 0; step < repeats; step++) {
#pragma acc parallel loop present(values[0:COUNT])
#pragma omp target map(alloc: values[0:COUNT])
        ADD_TO_EACH(values, COUNT, 1)
        int count = is_faulty ? COUNT : 1;
#pragma acc update self(values[0:count])
#pragma omp target update from(values[0:count])
    }
}
