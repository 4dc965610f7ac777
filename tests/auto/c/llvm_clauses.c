/* What clang has and GCC 12 lacks: strided updates, `ompx_hold`, omp_get_mapped_ptr, and the
 * mapping of what a C++ lambda captures. */
#include <omp.h>

#include "lambdas.h"
#include "models/cases.h"

static void require_strides(void) {
    if (__clang_major__ < 22) {
        SKIP("before release 22, clang drops the stride of a section with one dimension");
    }
}

TEST(strided_update_from) {
    require_strides();
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
    openacc.add(PRESENT, values, BYTES, 1);
#pragma omp target update from(values[0:16:4])
    CHECK_ADDED_TO_STRIDED(values, 0, 16, 4, 1);
    openacc.exit(RELEASE, values, BYTES);
}

TEST(strided_update_to) {
    require_strides();
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
    ADD_TO_EACH(values, COUNT, 1)
#pragma omp target update to(values[0:16:4])
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED_TO_STRIDED(values, 0, 16, 4, 1);
}

TEST(update_of_block) {
    ARRAY(values);
    double rows[8][8];
    memcpy(rows, values, BYTES);
    openacc.enter(TO, rows, BYTES);
    openacc.add(PRESENT, (double *)rows, BYTES, 1);
#pragma omp target update from(rows[2:3:1][1:3:2])
    for (int row = 0; row < 8; row++) {
        for (int column = 0; column < 8; column++) {
            bool is_in_block = row >= 2 && row < 5 && column % 2 == 1 && column < 7;
            CHECK_EQUAL(rows[row][column], 8 * row + column + is_in_block);
        }
    }
    openacc.exit(RELEASE, rows, BYTES);
}

/* LLVM 23 describes a section of single bytes as earlier releases do, but means other offsets. */
TEST(update_of_bytes) {
    char rows[8][8] = {0};
    openacc.enter(TO, rows, sizeof rows);
    memset(rows, 1, sizeof rows);
#pragma omp target update from(rows[2:3:1][1:3:2])
    for (int i = 0; i < 64; i++) {
        bool is_in_block = i / 8 >= 2 && i / 8 < 5 && i % 2 == 1 && i % 8 < 7;
        CHECK_EQUAL(rows[i / 8][i % 8], !is_in_block);
    }
    openacc.exit(RELEASE, rows, sizeof rows);
}

TEST(update_of_member_and_of_every_other_row) {
    if (__clang_major__ < 23) {
        SKIP("before release 23, clang misplaces a row that has a step");
    }
    struct {
        double cells[16], other;
    } box = {0};
    double rows[8][8] = {0};
    openacc.enter(TO, &box, sizeof box);
    openacc.enter(TO, rows, sizeof rows);
    openacc.add(PRESENT, box.cells, sizeof box, 1);
    openacc.add(PRESENT, (double *)rows, sizeof rows, 1);
#pragma omp target update from(box.cells[1:4:3], rows[1:3:2][2:2])
    for (int i = 0; i < 64; i++) {
        CHECK_EQUAL(box.cells[i % 16], i % 16 % 3 == 1 && i % 16 < 11);
        CHECK_EQUAL(rows[i / 8][i % 8], i / 8 % 2 == 1 && i / 8 < 6 && i % 8 / 2 == 1);
    }
    openacc.exit(RELEASE, &box, sizeof box);
    openacc.exit(RELEASE, rows, sizeof rows);
}

TEST(hold_survives_delete) {
    ARRAY(values);
#pragma omp target data map(ompx_hold, tofrom: values)
    {
        openacc.add(PRESENT, values, BYTES, 1);
        openacc.exit(DELETE, values, BYTES);
        CHECK_PRESENT(values);
    }
    CHECK_ADDED(values, 1);
}

TEST(mapped_pointer) {
    ARRAY(values);
    int number = omp_get_default_device();
    CHECK_EQUAL(omp_get_mapped_ptr(values, number), NULL);
    openacc.enter(ALLOC, values, BYTES);
    double *device = openacc.device_address(values);
    CHECK_EQUAL(omp_get_mapped_ptr(&values[3], number), &device[3]);
    CHECK_EQUAL(omp_get_mapped_ptr(values, omp_get_initial_device()), values);
    openacc.exit(RELEASE, values, BYTES);
}

static void run_cpp_kernel(void (*add)(double *values, int count, double amount)) {
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
    add(values, COUNT, 1);
    CHECK_STALE(values);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

TEST(lambda_captures_pointer) {
    run_cpp_kernel(add_with_captured_pointer);
}

TEST(lambda_captures_reference) {
    run_cpp_kernel(add_with_captured_reference);
}

TEST(member_function_maps_this) {
    run_cpp_kernel(add_in_member_function);
}

/* OpenMP defines an implicit map of a partly mapped array for one section only. */
TEST(llvm_kernel_uses_first_of_two_sections) {
    ARRAY(values);
#pragma omp target enter data map(to: values[0:16])
#pragma omp target enter data map(to: values[32:16])
#pragma omp target
    ADD_TO_EACH(values, 16, 1)
    CHECK_STALE(values);
#pragma omp target exit data map(from: values[0:16])
#pragma omp target exit data map(from: values[32:16])
    CHECK_ADDED_TO(values, 0, 16, 1);
}
