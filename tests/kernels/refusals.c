/* Launches that cannot be, each with its status and message. */
#include "support.h"

TEST(absent_and_partial_arrays_are_refused) {
    ARRAY(values);
    ARRAY(sums);
    copresent_kernel kernel = KERNEL(accumulate);
    enter(sums, BYTES);
    for (int round = 0; round < 2; round++) {
        CHECK_ERROR(LAUNCH(kernel, "gv", COUNT, COPRESENT_SYNC, COPRESENT_WRITES(sums, BYTES),
                           COPRESENT_READS(values, BYTES)),
                    round ? COPRESENT_PARTIAL : COPRESENT_ABSENT, "kernel 'accumulate': ");
        CHECK_MESSAGE("copresent_launch at ");
        enter(values, BYTES / 2);
    }
    bring_back(sums, BYTES);
    CHECK_STALE(sums);
    CHECK_ABSENT(sums);
}

TEST(bad_shapes_are_refused) {
    ARRAY(values);
    const char *faults[][2] = {{"g/v", "is for 2 loops, but the nest has 1"},
                               {"gw(64)v(32)", "2048 threads"},
                               {"gx", "'x' is none of"},
                               {NULL, "the schedule is null"}};
    copresent_kernel kernel = KERNEL(add_amount);
    enter(values, BYTES);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        CHECK_ERROR(ADD_AMOUNT(kernel, faults[i][0], values, COUNT, 1, COPRESENT_SYNC),
                    COPRESENT_INVALID, faults[i][1]);
    }
    bring_back(values, BYTES);
    CHECK_STALE(values);
}

TEST(bad_handles_and_lists_are_refused) {
    copresent_kernel kernel = KERNEL(add_amount);
    copresent_loop loops[4] = {{0, 1}};
    copresent_argument blank = {0};
    CHECK_ERROR(copresent_launch(kernel, "g", 4, loops, 0, NULL, 0), COPRESENT_INVALID,
                "1 to 3 loops");
    CHECK_ERROR(copresent_launch(kernel, "g", 1, loops, -1, NULL, 0), COPRESENT_INVALID, "not -1");
    CHECK_ERROR(copresent_launch(kernel, "g", 1, loops, 2, NULL, 0), COPRESENT_INVALID, "is null");
    CHECK_ERROR(copresent_launch(kernel, "g", 1, loops, 1, &blank, 0), COPRESENT_INVALID,
                "argument 1: 0 is no kind");
    CHECK_ERROR(copresent_launch(kernel, "g", 1, loops, 0, NULL, kernel), COPRESENT_BAD_HANDLE,
                "names a kernel, not a queue");
    CHECK_OK(copresent_kernel_destroy(kernel));
    CHECK_ERROR(copresent_launch(kernel, "g", 1, loops, 0, NULL, 0), COPRESENT_BAD_HANDLE, "stale");
    CHECK_ERROR(copresent_kernel_load_file("no such file", "k", &kernel), COPRESENT_INVALID,
                "'no such file' cannot be read");
}

TEST(the_other_devices_kernel_is_refused) {
    copresent_kernel kernel = 0;
#ifdef COPRESENT_TEST_GPU
    CHECK_ERROR(copresent_kernel_from_function(abort, "k", &kernel), COPRESENT_NO_DEVICE,
                "a GPU cannot run a host function");
#else
    CHECK_ERROR(copresent_kernel_load(".version", 8, "k", &kernel), COPRESENT_NO_DEVICE,
                "the CPU device cannot run a GPU's kernel");
    CHECK_ERROR(LAUNCH(KERNEL(add_amount), "g", 1, COPRESENT_SYNC, COPRESENT_STRUCT(kernel)),
                COPRESENT_INVALID, "argument 1 is a struct");
#endif
    CHECK_EQUAL(kernel, 0);
}

#ifdef COPRESENT_TEST_GPU
TEST(bad_images_and_arguments_are_refused) {
    extern const char test_kernels_cubin[];
    const char broken[] = ".version 7.0\n.target sm_70\nnonsense";
    copresent_kernel kernel;
    CHECK_ERROR(LOAD_KERNEL(test_kernels, unheard_of, &kernel), COPRESENT_ABSENT, "'unheard_of'");
    CHECK_ERROR(copresent_kernel_load(test_kernels_cubin, 100, "k", &kernel), COPRESENT_INVALID,
                "the cubin is cut off");
    CHECK_ERROR(copresent_kernel_load(broken, strlen(broken), "k", &kernel), COPRESENT_INVALID,
                "line 3");
    kernel = KERNEL(add_amount);
    CHECK_ERROR(LAUNCH(kernel, "g", 0, COPRESENT_SYNC, COPRESENT_ADDRESS(0)), COPRESENT_INVALID,
                "it takes 2 arguments, but is given 1");
    CHECK_ERROR(LAUNCH(kernel, "g", 0, COPRESENT_SYNC, COPRESENT_ADDRESS(0), COPRESENT_FLOAT(1)),
                COPRESENT_INVALID, "its argument 2 has 8 bytes, but is given 4");
}

TEST(a_failed_kernel_is_named) {
    CHECK_ERROR(LAUNCH(KERNEL(add_amount), "g", 1, COPRESENT_SYNC, COPRESENT_ADDRESS(0),
                       COPRESENT_DOUBLE(1)),
                COPRESENT_DEVICE_ERROR, "kernel 'add_amount': ");
    CHECK_MESSAGE("ILLEGAL_ADDRESS");
}
#endif
