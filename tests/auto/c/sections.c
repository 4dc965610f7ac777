/* Sections, interior pointers and device addresses. */
#include "models/cases.h"

enum { FIRST = 8, PART = 16, PART_BYTES = PART * sizeof(double), HALF = COUNT / 2 };

TEST_PAIRS(section_of_entry) {
    ARRAY(values);
    first->enter(TO, values, BYTES);
    second->add(TOFROM, &values[FIRST], PART_BYTES, 1);
    CHECK_STALE(values);
    first->exit(FROM, values, BYTES);
    CHECK_ADDED_TO(values, FIRST, PART, 1);
}

TEST_PAIRS(update_of_section) {
    ARRAY(values);
    first->enter(TO, values, BYTES);
    first->add(TOFROM, values, BYTES, 1);
    second->update(FROM, &values[FIRST], PART_BYTES);
    CHECK_ADDED_TO(values, FIRST, PART, 1);
    first->exit(RELEASE, values, BYTES);
}

TEST_PAIRS(exit_by_section) {
    ARRAY(values);
    first->enter(TO, values, BYTES);
    first->add(TOFROM, values, BYTES, 1);
    second->exit(FROM, &values[FIRST], PART_BYTES);
    CHECK_ADDED_TO(values, FIRST, PART, 1);
    CHECK_ABSENT(values);
}

TEST_PAIRS(adjacent_sections) {
    ARRAY(values);
    first->enter(TO, values, BYTES / 2);
    second->enter(TO, &values[HALF], BYTES / 2);
    second->add(TOFROM, values, BYTES / 2, 1);
    first->add(TOFROM, &values[HALF], BYTES / 2, 1);
    second->exit(FROM, values, BYTES / 2);
    CHECK_ADDED_TO(values, 0, HALF, 1);
    CHECK_ABSENT(&values[HALF - 1]);
    CHECK_PRESENT(&values[HALF]);
    first->exit(FROM, &values[HALF], BYTES / 2);
    CHECK_ADDED(values, 1);
}

TEST_PAIRS(unnamed_interior_pointer) {
    ARRAY(values);
    first->enter(TO, values, BYTES);
    second->add_unnamed(&values[FIRST], 0, PART - 1, 1);
    CHECK_STALE(values);
    first->exit(FROM, values, BYTES);
    CHECK_ADDED_TO(values, FIRST, PART, 1);
}

/* After mapping p[8:16], LLVM alone translates a bare p, although that address is not mapped. */
TEST(pointer_below_section) {
    ARRAY(values);
    llvm_openmp.enter_section(values, FIRST, PART);
    openacc.add(PRESENT, &values[FIRST], PART_BYTES, 1);
    llvm_openmp.add_unnamed(values, FIRST, FIRST + PART - 1, 2);
    CHECK_STALE(values);
    openacc.exit(FROM, &values[FIRST], PART_BYTES);
    CHECK_ADDED_TO(values, FIRST, PART, 3);
}

TEST_PAIRS(section_with_offset) {
    ARRAY(values);
    first->enter_section(values, FIRST, PART);
    CHECK_ABSENT(&values[FIRST - 1]);
    CHECK_ABSENT(&values[FIRST + PART]);
    second->add(TOFROM, &values[FIRST], PART_BYTES, 1);
    CHECK_STALE(values);
    second->exit(FROM, &values[FIRST], PART_BYTES);
    CHECK_ADDED_TO(values, FIRST, PART, 1);
}

TEST_PAIRS(empty_section_of_entry) {
    ARRAY(values);
    first->enter(TO, values, BYTES);
    first->add(TOFROM, values, BYTES, 1);
    second->enter(TO, &values[FIRST], 0);
    second->add(TOFROM, &values[FIRST], 0, 100);
    second->update(FROM, &values[FIRST], 0);
    second->exit(FROM, &values[FIRST], 0);
    CHECK_PRESENT(values);
    CHECK_STALE(values);
    first->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

/* OpenACC ignores an empty section. To OpenMP, p[:0] means whatever p points into. */
TEST_EACH_OPENMP(delete_by_empty_section) {
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
    openacc.exit(DELETE, values, 0);
    CHECK_PRESENT(values);
    openmp->exit(DELETE, values, 0);
    CHECK_ABSENT(values);
}

TEST_EACH_MODEL(empty_section_alone) {
    ARRAY(values);
    model->enter(TO, values, 0);
    CHECK_ABSENT(values);
    model->add(TOFROM, values, 0, 1);
    model->add(TOFROM, NULL, 0, 1);
    model->exit(FROM, values, 0);
    CHECK_STALE(values);
}

TEST_PAIRS(device_addresses) {
    ARRAY(values);
    first->enter(TO, values, BYTES);
    double *device = first->device_address(values);
    CHECK(device != values);
    CHECK_EQUAL(second->device_address(values), device);
    CHECK_EQUAL(second->device_address(&values[FIRST]), &device[FIRST]);
    second->add_on_device(device, BYTES, 1);
    CHECK_STALE(values);
    first->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}
