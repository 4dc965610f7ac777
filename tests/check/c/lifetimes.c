/* Entries that outlive their host memory, or the program. */
#include <sys/mman.h>

#include "cases.h"

static void enter(double *values) {
#pragma acc enter data copyin(values[0:COUNT])          // @enter
#pragma omp target enter data map(to: values[0:COUNT]) // @enter
}

static void leave(double *values) {
#pragma acc exit data delete(values[0:COUNT])
#pragma omp target exit data map(delete: values[0:COUNT])
}

static double *mapped_if_faulty(double *values) {
    enter(values);
    if (!is_faulty) {
        leave(values);
    }
    return values;
}

TEST_THIS_MODEL(freed) {
    for (int i = 0; i < repeats; i++) {
        double *values = mapped_if_faulty(new_array());
        double *volatile address = values;
        free(values); // @freed
        leave(address);
    }
}

TEST_THIS_MODEL(reallocated) {
    double *values = mapped_if_faulty(new_array());
    shared = realloc(values, 2 * BYTES); // @reallocated
}

TEST_THIS_MODEL(unmapped) {
    double *values = mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(values != MAP_FAILED);
    CHECK(munmap(mapped_if_faulty(values), BYTES) == 0); // @unmapped
}

__attribute__((noinline)) static void map_a_local_array(void) {
    ARRAY(local);
    mapped_if_faulty(local);
}

TEST_THIS_MODEL(stack) {
    map_a_local_array();
    enter(shared);
    leave(shared);
}

TEST_THIS_MODEL(stack_at_exit) {
    map_a_local_array();
}

TEST_THIS_MODEL(leak) {
    for (int i = 0; i < repeats; i++) {
        mapped_if_faulty(new_array());
    }
}

static void add_one(double *values) {
#pragma acc parallel loop present(values[0:COUNT])
#pragma omp target map(alloc: values[0:COUNT])
    ADD_TO_EACH(values, COUNT, 1)
}

static void step(double *values) {
    enter(values);
    add_one(values);
#pragma acc update self(values[0:COUNT])
#pragma omp target update from(values[0:COUNT])
    if (!is_faulty) {
        leave(values);
    }
}

TEST_THIS_MODEL(growing_leak) {
    for (int i = 0; i < repeats; i++) {
        step(new_array());
    }
}

TEST_THIS_MODEL(entered_again) {
    for (int i = 0; i < repeats; i++) {
        step(shared);
    }
}

TEST_THIS_MODEL(results_left) {
    if (!is_faulty) {
        step(shared);
        return;
    }
    enter(shared);
    add_one(shared);
}
