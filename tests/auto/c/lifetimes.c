/* Counts and lifetimes: data that one model maps and another uses, updates or removes. */
#include "models/cases.h"

TEST_PAIRS(hand_over) {
    ARRAY(values);
    first->enter(TO, values, BYTES);
    CHECK_PRESENT(values);
    second->add(TOFROM, values, BYTES, 1);
    first->add(TOFROM, values, BYTES, 2);
    CHECK_STALE(values);
    second->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 3);
    CHECK_ABSENT(values);
}

TEST_PAIRS(update_across) {
    ARRAY(values);
    first->enter(ALLOC, values, BYTES);
    second->update(TO, values, BYTES);
    first->add(TOFROM, values, BYTES, 1);
    CHECK_STALE(values);
    second->update(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
    first->exit(RELEASE, values, BYTES);
}

TEST_PAIRS(counts_add_up) {
    ARRAY(values);
    first->enter(TO, values, BYTES);
    first->enter(TO, values, BYTES);
    first->add(TOFROM, values, BYTES, 1);
    second->enter(TO, values, BYTES);
    second->exit(FROM, values, BYTES);
    second->exit(FROM, values, BYTES);
    CHECK_STALE(values);
    first->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

TEST_PAIRS(delete_clears_all_counts) {
    ARRAY(values);
    first->enter(TO, values, BYTES);
    first->enter(TO, values, BYTES);
    first->add(TOFROM, values, BYTES, 1);
    second->exit(DELETE, values, BYTES);
    CHECK_ABSENT(values);
    CHECK_STALE(values);
}

TEST_EACH_OPENMP(finalize_copies_out) {
    ARRAY(values);
    openmp->enter(TO, values, BYTES);
    openmp->enter(TO, values, BYTES);
    openmp->add(TOFROM, values, BYTES, 1);
    openacc.exit(DELETE_FROM, values, BYTES);
    CHECK_ABSENT(values);
    CHECK_ADDED(values, 1);
}

TEST_PAIRS(lifetimes_overlap) {
    ARRAY(early);
    ARRAY(late);
    first->enter(TO, early, BYTES);
    second->enter(TO, late, BYTES);
    second->add(TOFROM, early, BYTES, 1);
    second->exit(FROM, early, BYTES);
    first->add(TOFROM, late, BYTES, 2);
    CHECK_ADDED(early, 1);
    CHECK_STALE(late);
    first->exit(FROM, late, BYTES);
    CHECK_ADDED(late, 2);
}

struct visit {
    const struct model *model;
    double *values;
};

static void add_and_enter(void *context) {
    struct visit *visit = context;
    visit->model->add(TOFROM, visit->values, BYTES, 1);
    visit->model->enter(TO, visit->values, BYTES);
}

TEST_PAIRS(enter_outlives_region) {
    ARRAY(values);
    first->region(TOFROM, values, BYTES, add_and_enter, &(struct visit){second, values});
    CHECK_PRESENT(values);
    CHECK_STALE(values);
    second->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

static void add_and_delete(void *context) {
    struct visit *visit = context;
    visit->model->add(TOFROM, visit->values, BYTES, 1);
    visit->model->exit(RELEASE, visit->values, BYTES);
    visit->model->exit(DELETE, visit->values, BYTES);
}

TEST_PAIRS(delete_inside_region) {
    ARRAY(values);
    first->region(TOFROM, values, BYTES, add_and_delete, &(struct visit){second, values});
    CHECK_ABSENT(values);
    /* OpenMP has one count, so its exits end its own regions early. */
    bool is_kept = first == &openacc || (first == &gcc_openmp && second == &openacc);
    CHECK_ADDED(values, is_kept ? 1 : 0);
}

static void delete_and_enter_again(void *context) {
    struct visit *visit = context;
    visit->model->exit(DELETE, visit->values, BYTES);
    CHECK_ABSENT(visit->values);
    visit->model->enter(TO, visit->values, BYTES);
    visit->model->add(ALLOC, visit->values, BYTES, 1);
    CHECK_STALE(visit->values);
}

TEST_EACH_OPENMP(region_ends_on_new_entry) {
    ARRAY(values);
    openmp->region(TOFROM, values, BYTES, delete_and_enter_again, &(struct visit){openmp, values});
    CHECK_ABSENT(values);
    CHECK_ADDED(values, 1);
}

TEST_PAIRS(absent_data_is_ignored) {
    ARRAY(values);
    first->enter(ALLOC, values, BYTES);
    first->exit(RELEASE, values, BYTES);
    second->update(TO, values, BYTES);
    second->update(FROM, values, BYTES);
    second->exit(FROM, values, BYTES);
    second->exit(DELETE, values, BYTES);
    CHECK_ABSENT(values);
    CHECK_STALE(values);
}

TEST_EACH_OPENMP(always_copies) {
    ARRAY(values);
    openacc.enter(ALLOC, values, BYTES);
    openmp->enter(ALWAYS_TO, values, BYTES);
    openacc.add(PRESENT, values, BYTES, 1);
    openmp->exit(ALWAYS_FROM, values, BYTES);
    CHECK_ADDED(values, 1);

    openacc.add(PRESENT, values, BYTES, 100);
    openmp->add(ALWAYS_TOFROM, values, BYTES, 2);
    CHECK_ADDED(values, 3);
    CHECK_PRESENT(values);
    openacc.exit(RELEASE, values, BYTES);
}

TEST_PAIRS(present_clause) {
    ARRAY(values);
    first->enter(TO, values, BYTES);
    second->add(second->has_present ? PRESENT : ALLOC, values, BYTES, 1);
    CHECK_STALE(values);
    first->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

/* A kernel's own mapping ends with the kernel, and leaves nothing for the next model to find. */
TEST_PAIRS(kernel_maps_absent_data) {
    ARRAY(values);
    first->add(TOFROM, values, BYTES, 1);
    CHECK_ADDED(values, 1);
    CHECK_ABSENT(values);
    fill(values);
    second->add(TOFROM, values, BYTES, 2);
    CHECK_ADDED(values, 2);
}

TEST_PAIRS(absent_scalar) {
    double scalar = 0;
    first->add(TOFROM, &scalar, sizeof scalar, 1);
    second->add(TOFROM, &scalar, sizeof scalar, 2);
    CHECK_EQUAL(scalar, 3);
    CHECK_ABSENT(&scalar);
}

TEST_PAIRS(present_scalar) {
    double scalar = 0;
    first->enter(TO, &scalar, sizeof scalar);
    second->add(TOFROM, &scalar, sizeof scalar, 1);
    CHECK_EQUAL(scalar, 0);
    second->exit(FROM, &scalar, sizeof scalar);
    CHECK_EQUAL(scalar, 1);
}

TEST_PAIRS(false_if_clause) {
    ARRAY(values);
    second->enter_if(false, values, BYTES);
    CHECK_ABSENT(values);
    first->enter_if(true, values, BYTES);
    second->add_if(false, values, BYTES, 1);
    second->add_if(true, values, BYTES, 2);
    second->exit_if(false, values, BYTES);
    CHECK_ADDED(values, 1);
    second->exit_if(true, values, BYTES);
    CHECK_ADDED(values, 2);
}
