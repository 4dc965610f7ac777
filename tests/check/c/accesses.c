/* Mistakes that only --check=strict can see. No faulty twin depends on what it gets. */
#include <unistd.h>

#include "cases.h"

static volatile double sink;
static double on_its_own[COUNT];

static void twice(const double *input, double *output, int first, int count, int written) {
#pragma acc parallel loop present(input[first:count], output[0:COUNT])
#pragma omp target map(alloc: input[first:count], output[0:COUNT])
    for (int i = 0; i < written; i++) {
        output[i] = 2 * input[i]; // @twice
    }
}

TEST_THIS_MODEL(unwritten) {
    double *input = new_array(), *output = new_array();
#pragma acc data create(input[0:COUNT], output[0:COUNT])
#pragma omp target data map(alloc: input[0:COUNT], output[0:COUNT])
    {
#pragma acc update device(input[0:COUNT - is_faulty])
#pragma omp target update to(input[0:COUNT - is_faulty])
        twice(input, output, 0, COUNT, COUNT);
    }
}

static void read_all_of(int first, int count) {
    double *input = new_array(), *output = new_array();
#pragma acc data copyin(input[first:count]) create(output[0:COUNT])
#pragma omp target data map(to: input[first:count]) map(alloc: output[0:COUNT])
    twice(input, output, first, count, COUNT);
}

TEST_THIS_MODEL(past_the_end) {
    read_all_of(0, COUNT - is_faulty);
}

TEST_THIS_MODEL(before_the_start) {
    read_all_of(HALF * is_faulty, COUNT - HALF * is_faulty);
}

static void follow(double *values) {
    struct holder holder = {.values = values};
#pragma acc data copy(holder)
#pragma omp target data map(holder)
#pragma acc data copyin(holder.values[0:COUNT]) if(!is_faulty)
#pragma omp target data map(to: holder.values[0:COUNT]) if(!is_faulty)
#pragma acc parallel present(holder)
#pragma omp target map(alloc: holder)
    {
        struct holder *volatile seen = &holder;
        seen->after = seen->values[3]; // @follow
    }
}

TEST_THIS_MODEL(heap_pointer) {
    follow(new_array());
}

TEST_THIS_MODEL(stack_pointer) {
    ARRAY(local);
    follow(local);
}

TEST_THIS_MODEL(static_pointer) {
    follow(on_its_own);
}

__attribute__((noinline)) static void fetch_and_read(double *values) {
#pragma acc data copyin(values[0:COUNT])
#pragma omp target data map(to: values[0:COUNT])
    {
#pragma acc parallel loop present(values[0:COUNT])
#pragma omp target map(alloc: values[0:COUNT])
        ADD_TO_EACH(values, COUNT, 1)
#pragma acc update self(values[0:COUNT - is_faulty])
#pragma omp target update from(values[0:COUNT - is_faulty])
    }
    sink = 3 * values[COUNT - 1]; // @old_host
}

TEST_THIS_MODEL(old_heap) {
    fetch_and_read(new_array());
}

TEST_THIS_MODEL(old_stack) {
    ARRAY(local);
    fetch_and_read(local);
}

TEST_THIS_MODEL(old_static) {
    fetch_and_read(on_its_own);
}

TEST_THIS_MODEL(old_in_system_call) {
    double *values = new_array();
    FILE *file = fopen("values", "w");
    CHECK(file != NULL);
#pragma acc data copy(values[0:COUNT])
#pragma omp target data map(values[0:COUNT])
    {
#pragma acc parallel loop present(values[0:COUNT])
#pragma omp target map(alloc: values[0:COUNT])
        ADD_TO_EACH(values, COUNT, 1)
#pragma acc update self(values[0:COUNT]) if(!is_faulty)
#pragma omp target update from(values[0:COUNT]) if(!is_faulty)
        CHECK(write(fileno(file), values, BYTES) == BYTES); // @written_out
    }
    fclose(file);
}

TEST_THIS_MODEL(garbage) {
    double *input = new_array(), *output = new_array();
#pragma acc data copyin(input[0:COUNT]) copyout(output[0:COUNT])
#pragma omp target data map(to: input[0:COUNT]) map(from: output[0:COUNT])
    twice(input, output, 0, COUNT, COUNT - 1);
    sink = 3 * output[is_faulty ? COUNT - 1 : 0]; // @garbage
}

/* The C library is not checked, so its write shows only in the value. */
TEST_THIS_MODEL(old_device) {
    double *input = new_array(), *output = new_array();
#pragma acc data copyin(input[0:COUNT]) create(output[0:COUNT])
#pragma omp target data map(to: input[0:COUNT]) map(alloc: output[0:COUNT])
    {
        CHECK(sscanf("0.5", "%lf", &input[HALF]) == 1);
#pragma acc update device(input[HALF:1]) if(!is_faulty)
#pragma omp target update to(input[HALF:1]) if(!is_faulty)
        twice(input, output, 0, COUNT, COUNT);
    }
}

/* As a test of separate memories does. */
TEST_THIS_MODEL(old_on_purpose) {
    double *values = new_array();
#pragma acc parallel loop copyin(values[0:COUNT])
#pragma omp target map(to: values[0:COUNT])
    ADD_TO_EACH(values, COUNT, 1)
    CHECK(!is_faulty || values[HALF] == HALF); // @on_purpose
}

#if defined(_OPENACC) || defined(__clang__)
TEST_THIS_MODEL(no_wait) {
    double *values = new_array();
#pragma acc parallel loop copy(values[0:COUNT]) async(1)
#pragma omp target map(values[0:COUNT]) nowait
    ADD_TO_EACH(values, COUNT, 1)
    if (!is_faulty) {
#pragma acc wait(1)
#pragma omp taskwait
    }
    sink = 3 * values[HALF]; // @no_wait
#pragma acc wait(1)
#pragma omp taskwait
}
#endif

#ifdef _OPENACC
TEST(two_queues) {
    double *input = new_array(), *output = new_array();
#pragma acc data copyin(input[0:COUNT]) create(output[0:COUNT])
    {
#pragma acc parallel loop present(input[0:COUNT]) async(1)
        ADD_TO_EACH(input, COUNT, 1)
        if (!is_faulty) {
#pragma acc wait(1) async(2)
        }
#pragma acc parallel loop present(input[0:COUNT], output[0:COUNT]) async(2)
        for (int i = 0; i < COUNT; i++) {
            output[i] = input[i]; // @two_queues
        }
#pragma acc wait
    }
}

/* The halo may be fetched while the interior is computed, but the interior may not. */
TEST(overtaking_update) {
    double *values = new_array();
#pragma acc data copyin(values[0:COUNT])
    {
#pragma acc parallel loop present(values[0:COUNT]) async(1)
        ADD_TO_EACH(values, HALF, 1)
#pragma acc update self(values[HALF - is_faulty:4]) // @overtaking
#pragma acc wait
#pragma acc update self(values[0:COUNT])
    }
}
#endif

#ifdef __clang__
#pragma omp declare target
double factor = 2;
#pragma omp end declare target

TEST(old_global) {
    double result;
    factor = repeats;
#pragma omp target update to(factor) if(!is_faulty)
#pragma omp target map(from: result)
    result = 2 * factor; // @old_global
    sink = result;
}
#endif
