/* What may follow a chain of `target nowait` tasks that runs as a stream. */
#include "support.h"

enum { COUNT = 1 << 20, LINKS = 20 };

static void queue_additions(int *data) {
    for (int link = 0; link < LINKS; link++) {
#pragma omp target teams distribute parallel for nowait depend(inout : data[0])
        for (int i = 0; i < COUNT; i++) {
            data[i]++;
        }
    }
}

static void queue_result(int *data) {
    queue_additions(data);
#pragma omp target update from(data[:COUNT]) nowait depend(inout : data[0])
}

TEST(every_kind_of_wait_follows_a_chain) {
    int *data = present_zeros(COUNT), chains = 0, seen = 0;
    for (int round = 0; round < 2; round++) {
        queue_result(data);
#pragma omp taskwait depend(in : data[0])
        CHECK_EQUAL(data[COUNT - 1], LINKS * ++chains);

#pragma omp taskgroup
        queue_result(data);
        CHECK_EQUAL(data[COUNT - 1], LINKS * ++chains);

        queue_result(data);
#pragma omp task depend(in : data[0]) shared(seen)
        seen = data[COUNT - 1];
#pragma omp taskwait
        CHECK_EQUAL(seen, LINKS * ++chains);

        queue_additions(data);
#pragma omp target update from(data[:COUNT]) depend(in : data[0])
        CHECK_EQUAL(data[COUNT - 1], LINKS * ++chains);

        queue_result(data);
#pragma omp target nowait depend(in : data[0]) if (round < 0) map(from : seen)
        seen = data[COUNT - 1];
#pragma omp taskwait
        CHECK_EQUAL(seen, LINKS * ++chains);
    }
}

TEST(two_chains_join) {
    int *left = present_zeros(COUNT), *right = present_zeros(COUNT), weights[2] = {1, 1000};
    for (int round = 1; round <= 5; round++) {
        queue_additions(left);
        queue_additions(right);
#pragma omp target teams distribute parallel for nowait firstprivate(weights) \
    depend(in : right[0]) depend(inout : left[0])
        for (int i = 0; i < COUNT; i++) {
            left[i] = weights[0] * left[i] + weights[1] * right[i];
        }
    }
#pragma omp taskwait
    DOWNLOAD(left[:COUNT])
    check_all(left, COUNT, 5 * LINKS + 1000 * LINKS * (1 + 2 + 3 + 4 + 5));
}

TEST(tasks_that_move_data_keep_their_place) {
    int *data = present_zeros(COUNT), *copy = calloc(COUNT, sizeof *copy);
    for (int round = 1; round <= 3; round++) {
        long sum = 0;
        queue_additions(data);
#pragma omp target teams distribute parallel for nowait depend(in : data[0]) \
    map(from : copy[:COUNT]) reduction(+ : sum)
        for (int i = 0; i < COUNT; i++) {
            sum += copy[i] = data[i];
        }
        queue_additions(data);
#pragma omp taskwait
        check_all(copy, COUNT, (2 * round - 1) * LINKS);
        CHECK_EQUAL(sum, (long)COUNT * (2 * round - 1) * LINKS);
    }
    queue_additions(data);
#pragma omp target exit data map(from : data[:COUNT]) nowait depend(in : data[0])
#pragma omp taskwait
    check_all(data, COUNT, 7 * LINKS);
}

TEST(independent_tasks_run_side_by_side) {
    int *gate = closed_gate(), *data = present_zeros(COUNT);
    for (int round = 1; round <= 2; round++) {
        *gate = round == 1;
#pragma omp target nowait is_device_ptr(gate) depend(out : gate)
        while (*(volatile int *)gate == 0) {
        }
        queue_additions(data);
#pragma omp target update from(data[:1]) depend(in : data[0])
        CHECK_EQUAL(data[0], round * LINKS);
        open_gate(gate);
#pragma omp taskwait
    }
}
