/* Kernels' arguments, results and shapes. */
#include "support.h"

#include <pthread.h>

#ifdef __clang__
#define FENCE_FOR_GCC() (void)0
#else
#define FENCE_FOR_GCC() __sync_synchronize()
#endif

TEST(each_kernel_of_a_deep_queue_has_its_own_arguments) {
    int kernels = ON_GPU ? 50000 : 500, *seen = present_zeros(kernels);
    for (int k = 0; k < kernels; k++) {
        double triple = 3.0 * k;
        QUEUE_LOOP(, seen[:kernels])
        for (int i = 0; i < 1; i++) {
            seen[k] = (int)triple + 1;
        }
    }
    WAIT
    CHECK_EQUAL(seen[0], 0);
    DOWNLOAD(seen[:kernels])
    for (int k = 0; k < kernels; k++) {
        CHECK_EQUAL(seen[k], 3 * k + 1);
    }
}

TEST(what_a_kernel_does_to_its_copy_of_a_scalar_reaches_no_other) {
    int *seen = present_zeros(8), scalar = 5;
    for (int k = 0; k < 8; k++) {
        QUEUE_LOOP(COPY_IN(scalar), seen[:8])
        for (int i = 0; i < 1; i++) {
            scalar += 1;
            seen[0] += scalar;
        }
    }
    WAIT
    DOWNLOAD(seen[:8])
    CHECK_EQUAL(seen[0], 8 * 6);
    CHECK_EQUAL(scalar, 5);
}

TEST(reductions_of_any_length_are_whole) {
    int most = 300000, *ones = present_zeros(most), lengths[] = {0, 1, 33, 4096, 4096, most, 7};
    fill(ones, most, 1);
    UPLOAD(ones[:most])
    for (size_t k = 0; k < COUNT_OF(lengths); k++) {
        int length = lengths[k], largest = -1;
        double sum = 10;
        LOOP(reduction(+ : sum) reduction(max : largest), ones[:most])
        for (int i = 0; i < length; i++) {
            sum += ones[i];
            largest = i > largest ? i : largest;
        }
        CHECK_EQUAL(sum, 10.0 + length);
        CHECK_EQUAL(largest, length - 1);
    }
}

static void *sum_again_and_again(void *own) {
    int length = 20000, value = *(int *)own, *values = present_zeros(length);
    fill(values, length, value);
    UPLOAD(values[:length])
    for (int round = 0; round < (ON_GPU ? 500 : 3); round++) {
        long sum = round;
        LOOP(reduction(+ : sum), values[:length])
        for (int i = 0; i < length; i++) {
            sum += values[i];
        }
        CHECK_EQUAL(sum, (long)length * value + round);
    }
    return NULL;
}

TEST(reductions_of_several_threads_keep_apart) {
    int values[] = {1, 10, 100, 1000};
    pthread_t threads[COUNT_OF(values)];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        CHECK_EQUAL(pthread_create(&threads[i], NULL, sum_again_and_again, &values[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
    }
}

TEST(queued_work_returns_before_it_runs) {
    int counts[] = {16, 8 << 20}, *marks = present_zeros(1), *gate = closed_gate();
    for (size_t k = 0; k < COUNT_OF(counts); k++) {
        int count = counts[k], *data = present_zeros(count);
        /* The first round loads and allocates, which may wait for the whole device. */
        for (int round = 1; round <= 5; round++) {
            *gate = round == 1;
            QUEUE_LOOP(DEVICE_POINTER(gate), marks[:1])
            for (int i = 0; i < 1; i++) {
                while (*(volatile int *)gate == 0) {
                    /* GCC's PTX does not mark the load as volatile. */
                    FENCE_FOR_GCC();
                }
                marks[0]++;
            }
            QUEUE_LOOP(, data[:count])
            for (int i = 0; i < count; i++) {
                data[i]++;
            }
            QUEUE_DOWNLOAD(data[:count])
            CHECK(round == 1 || data[0] == round - 1);
            open_gate(gate);
            WAIT
            check_all(data, count, round);
        }
    }
}

TEST(a_kernel_fails) {
    int *data = present_zeros(1), *volatile null = NULL, *nowhere = null;
    LOOP(DEVICE_POINTER(nowhere), data[:1])
    for (int i = 0; i < 1; i++) {
        nowhere[i] = data[i];
    }
}

TEST(a_repeated_kernel_fails) {
    int *data = present_zeros(1), *volatile null = NULL, *nowhere = null;
    for (int round = 0; round < 4; round++) {
        LOOP(DEVICE_POINTER(nowhere), data[:1])
        for (int i = 0; i < 1; i++) {
            (round == 3 ? nowhere : data)[i] = 1;
        }
    }
}

TEST(a_queued_kernel_fails) {
    int *data = present_zeros(1), *volatile null = NULL, *nowhere = null;
    QUEUE_LOOP(DEVICE_POINTER(nowhere), data[:1])
    for (int i = 0; i < 1; i++) {
        nowhere[i] = data[i];
    }
    WAIT
}

TEST(a_repeated_queued_kernel_fails) {
    int *data = present_zeros(1), *volatile null = NULL, *nowhere = null;
    for (int round = 0; round < 4; round++) {
        QUEUE_LOOP(DEVICE_POINTER(nowhere), data[:1])
        for (int i = 0; i < 1; i++) {
            (round == 3 ? nowhere : data)[i] = 1;
        }
        WAIT
    }
}

#ifdef _OPENACC
TEST(gangs) {
    volatile int unknown = 100;
    int *gangs = present_zeros(2), length = unknown;
    LOOP(gang vector, gangs[:2])
    for (int i = 0; i < length; i++) {
        gangs[0] = __builtin_goacc_parlevel_size(0);
    }
    LOOP(gang vector num_gangs(length / 10), gangs[:2])
    for (int i = 0; i < length; i++) {
        gangs[1] = __builtin_goacc_parlevel_size(0);
    }
    DOWNLOAD(gangs[:2])
    printf("%d gangs by default, and %d when asked\n", gangs[0], gangs[1]);
}
#endif
