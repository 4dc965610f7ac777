/* What a kernel is given. */
#include "cuda_driver.h"
#include "support.h"

TEST_EACH_MODEL(an_interior_section_is_translated) {
    ARRAY(values);
    copresent_kernel kernel = KERNEL(add_amount);
    model->enter(TO, values, BYTES);
    for (int round = 0; round < 3; round++) {
        CHECK_OK(ADD_AMOUNT(kernel, "gv", values + 10, 20, round + 1, COPRESENT_SYNC));
    }
    CHECK_STALE(values);
    model->exit(FROM, values, BYTES);
    CHECK_ADDED_TO(values, 10, 20, 6);
    CHECK_ABSENT(values);
}

#define FOUR(n)                                                                                    \
    COPRESENT_INT32(-(n)), COPRESENT_FLOAT((n) + 0.5), COPRESENT_INT64((int64_t)(n) << 40),        \
        COPRESENT_DOUBLE((n) + 0.1)

TEST(many_numbers_arrive_in_order) {
    double kept[20] = {0};
    enter(kept, sizeof kept);
    CHECK_OK(LAUNCH(KERNEL(keep_numbers), "v", 20, COPRESENT_SYNC,
                    COPRESENT_WRITES(kept, sizeof kept), FOUR(1), FOUR(2), FOUR(3), FOUR(4),
                    FOUR(5)));
    bring_back(kept, sizeof kept);
    for (int n = 1; n <= 5; n++) {
        double expected[] = {-n, n + 0.5, n * 0x1p40, n + 0.1};
        for (int i = 0; i < 4; i++) {
            CHECK_EQUAL(kept[4 * (n - 1) + i], expected[i]);
        }
    }
}

TEST(empty_loops_and_arrays_are_no_fault) {
    ARRAY(values);
    copresent_kernel kernel = KERNEL(add_amount);
    CHECK_OK(ADD_AMOUNT(kernel, "gv", values, 0, 1, COPRESENT_SYNC));
    enter(values, BYTES);
    CHECK_OK(LAUNCH(kernel, "auto", -5, COPRESENT_SYNC, COPRESENT_WRITES(values, BYTES),
                    COPRESENT_DOUBLE(1)));
    bring_back(values, BYTES);
    CHECK_STALE(values);
}

TEST(a_queued_launch_outlives_its_arrays_and_its_kernel) {
    ARRAY(values);
    ARRAY(sums);
    copresent_kernel kernel = KERNEL(accumulate);
    copresent_queue queue = new_queue();
    enter(values, BYTES);
    enter(sums, BYTES);
    for (int round = 0; round < 100; round++) {
        CHECK_OK(LAUNCH(kernel, "gv", COUNT, queue, COPRESENT_WRITES(sums, BYTES),
                        COPRESENT_READS(values, BYTES)));
    }
    CHECK_OK(copresent_exit(values, BYTES, 0));
    CHECK_OK(copresent_kernel_destroy(kernel));
    bring_back(sums, BYTES);
    CHECK_EQUAL(sums[COUNT - 1], 101.0 * (COUNT - 1));
}

TEST(a_launch_on_a_stale_copy) {
    ARRAY(values);
    enter(values, BYTES);
    values[3] = -1;
    CHECK_OK(ADD_AMOUNT(KERNEL(add_amount), "gv", values, COUNT, 1, COPRESENT_SYNC));
    bring_back(values, BYTES);
}

TEST(a_launch_beyond_its_array) {
    ARRAY(values);
    enter(values, BYTES);
    CHECK_OK(LAUNCH(KERNEL(add_amount), "gv", COUNT + 1, COPRESENT_SYNC,
                    COPRESENT_WRITES(values, BYTES), COPRESENT_DOUBLE(1)));
    bring_back(values, BYTES);
}

#ifdef COPRESENT_TEST_GPU
#define IMAGE(kind) test_kernels_##kind, (size_t)(test_kernels_##kind##_end - test_kernels_##kind)

extern const char test_kernels_ptx[], test_kernels_ptx_end[];
extern const char test_kernels_fatbin[], test_kernels_fatbin_end[];

TEST(every_kind_of_image_loads) {
    ARRAY(values);
    copresent_kernel kernels[5] = {KERNEL(add_amount)};
    CHECK_OK(copresent_kernel_load(IMAGE(ptx), "add_amount", &kernels[1]));
    CHECK_OK(copresent_kernel_load(IMAGE(fatbin), "add_amount", &kernels[2]));

    FILE *file = fopen("my kernels.ptx", "w");
    fprintf(file, "%.*s", (int)(test_kernels_ptx_end - test_kernels_ptx), test_kernels_ptx);
    fclose(file);
    CHECK_OK(copresent_kernel_load_file("my kernels.ptx", "add_amount", &kernels[3]));

    void *context, *module, *function;
    CHECK_EQUAL(DRIVER("cuDevicePrimaryCtxRetain", void **, int)(&context, 0), 0);
    CHECK_EQUAL(DRIVER("cuCtxSetCurrent", void *)(context), 0);
    CHECK_EQUAL(DRIVER("cuModuleLoad", void **, char *)(&module, "my kernels.ptx"), 0);
    CHECK_EQUAL(
        DRIVER("cuModuleGetFunction", void **, void *, char *)(&function, module, "add_amount"), 0);
    CHECK_OK(copresent_kernel_from_cuda(function, "theirs", &kernels[4]));

    enter(values, BYTES);
    for (int i = 0; i < 5; i++) {
        CHECK_OK(ADD_AMOUNT(kernels[i], "gv", values, COUNT, 1 << i, COPRESENT_SYNC));
        CHECK_OK(copresent_kernel_destroy(kernels[i]));
    }
    bring_back(values, BYTES);
    CHECK_ADDED(values, 31);
}

TEST(a_plain_cuda_kernel_takes_a_struct_and_shared_memory) {
    ARRAY(values);
    double line[] = {2, 0.5};
    copresent_kernel kernel = KERNEL(reverse_blocks);
    CHECK_OK(copresent_kernel_set_memory(kernel, 8032 * sizeof(double), 4096));
    enter(values, BYTES);
    CHECK_ERROR(LAUNCH(kernel, "auto", COUNT, COPRESENT_SYNC, COPRESENT_WRITES(values, BYTES),
                       COPRESENT_STRUCT(line)),
                COPRESENT_INVALID, "only for a kernel of COPRESENT_KERNEL");
    CHECK_OK(LAUNCH(kernel, "gv(32)", COUNT, COPRESENT_SYNC, COPRESENT_WRITES(values, BYTES),
                    COPRESENT_STRUCT(line)));
    bring_back(values, BYTES);
    CHECK(values[0] == 62.5 && values[63] == 64.5);
}
#endif
