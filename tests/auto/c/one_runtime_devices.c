/* LLVM alone starts a new thread on device 0, whatever the main thread has chosen. */
#include <omp.h>
#include <pthread.h>

#include "check.h"

static int value;

static void *use_first_device(void *unused) {
    CHECK_EQUAL(omp_get_default_device(), 0);
#pragma omp target enter data map(to: value)
    return unused;
}

TEST(new_thread_starts_on_first_device) {
    if (omp_get_num_devices() < 2) {
        SKIP("needs two devices");
    }
    omp_set_default_device(1);
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, use_first_device, NULL), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    CHECK(omp_target_is_present(&value, 0) && !omp_target_is_present(&value, 1));
}
