/* OpenMP's clauses whose lists differ between GCC's releases, on data that LLVM's code shares. */
#include "release.h"

TEST(small_member_sections_openmp) {
    ARRAY(in);
    ARRAY(out);
    struct two_pointers pair = {in, out};
#pragma omp target map(to: pair.in, pair.out, pair.in[0:FEW]) map(from: pair.out[0:FEW])
    for (int i = 0; i < FEW; i++) {
        pair.in[i] += 1;
        pair.out[i] = pair.in[i];
    }
    CHECK_STALE(in);
    CHECK_ADDED_TO(out, 0, FEW, 1);
}

TEST(member_sections_do_not_count_their_struct) {
    ARRAY(in);
    ARRAY(out);
    struct two_pointers storage = {in, out}, *pair = &storage;
    llvm_openmp.enter(TO, pair, sizeof *pair);
#pragma omp target enter data map(to: pair->in[0:COUNT], pair->out[0:COUNT])
#pragma omp target
    ADD_TO_EACH(pair->out, COUNT, 1)
#pragma omp target exit data map(release: pair->in[0:COUNT])
#pragma omp target exit data map(from: pair->out[0:COUNT])
    CHECK_PRESENT(pair);
    llvm_openmp.exit(RELEASE, pair, sizeof *pair);
    CHECK_ABSENT(pair);
    CHECK_ADDED(out, 1);
}

TEST(struct_of_one_pointer_openmp) {
    ARRAY(values);
    struct one_pointer box = {values};
#pragma omp target enter data map(to: box, box.values[0:COUNT])
    CHECK_PRESENT(&box);
#pragma omp target exit data map(release: box, box.values[0:COUNT])
    CHECK_ABSENT(&box);
    CHECK_ABSENT(values);
}

/* From GCC 13 on, its list ends like that of a firstprivate Fortran array. */
TEST(attach_after_firstprivate_arrays) {
    ARRAY(values);
    ARRAY(first);
    ARRAY(second);
    struct one_pointer box = {values};
#pragma omp target firstprivate(first, second) map(box, box.values[0:COUNT])
    ADD_TO_EACH(box.values, COUNT, first[1] + second[2])
    CHECK_ADDED(values, 3);
}

/* In references.cpp. */
void add_through_reference(double *values, int count);
double *member_on_device(double **values);

/* libgomp itself decides that for a plain pointer. */
TEST(member_to_absent_data_is_like_a_plain_pointer) {
    ARRAY(values);
    double *pointer = values, *seen;
#pragma omp target map(from: seen)
    seen = pointer;
    CHECK_EQUAL(member_on_device(&pointer), seen);
    CHECK_EQUAL(pointer, (double *)values);
}

TEST(reference_to_pointer_member) {
    ARRAY(values);
    llvm_openmp.enter(TO, values, BYTES);
    add_through_reference(values, COUNT);
    CHECK_STALE(values);
    llvm_openmp.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

/* Its attach has the size that marks an iterator. */
TEST(section_that_starts_one_byte_early) {
    static char text[COUNT];
    struct {
        char *second;
    } place = {&text[1]};
#pragma omp target map(to: place) map(tofrom: place.second[-1:COUNT])
    place.second[-1] = 'a';
    CHECK_EQUAL(text[0], 'a');
}

#if __GNUC__ >= 14
TEST(present_modifier) {
    ARRAY(values);
    llvm_openmp.enter(ALLOC, values, BYTES);
#pragma omp target update to(present: values)
#pragma omp target map(present, tofrom: values)
    ADD_TO_EACH(values, COUNT, 1)
    CHECK_STALE(values);
#pragma omp target map(always, present, from: values)
    ADD_TO_EACH(values, COUNT, 1)
    CHECK_ADDED(values, 2);
    llvm_openmp.add(PRESENT, values, BYTES, 1);
#pragma omp target exit data map(present, from: values)
    CHECK_ADDED(values, 3);
    CHECK_ABSENT(values);
}

TEST(absent_in_kernel) {
    double value = 0;
#pragma omp target map(always, present, tofrom: value)
    value = 1;
}

TEST(absent_in_update) {
    ARRAY(values);
#pragma omp target update from(present: values)
}

TEST(absent_in_exit) {
    ARRAY(values);
#pragma omp target exit data map(present, from: values)
}

TEST(members_of_indexed_element) {
    static struct {
        double amount;
        double values[COUNT];
    } patches[3] = {[1].amount = 2};
    volatile int one = 1;
    int j = one, k = one;
    fill(patches[1].values);
#pragma omp target map(tofrom: patches[k].values[0:COUNT]) map(to: patches[j].amount)
    {
        ADD_TO_EACH(patches[k].values, COUNT, patches[j].amount)
        patches[j].amount = 0;
    }
    CHECK_EQUAL(patches[1].amount, 2);
    CHECK_ADDED(patches[1].values, 2);
}

TEST(section_behind_two_pointers) {
    ARRAY(values);
    struct holder holder = {0, values, 0};
    struct {
        int before;
        struct holder *inner;
    } storage = {0, &holder}, *outer = &storage;
#pragma omp target map(tofrom: outer->inner->values[0:COUNT])
    ADD_TO_EACH(outer->inner->values, COUNT, 1)
    CHECK_ADDED(values, 1);
}
#else
NEEDS_GCC(14, present_modifier)
NEEDS_GCC(14, absent_in_kernel)
NEEDS_GCC(14, absent_in_update)
NEEDS_GCC(14, absent_in_exit)
NEEDS_GCC(14, members_of_indexed_element)
NEEDS_GCC(14, section_behind_two_pointers)
#endif

#if __GNUC__ >= 16
enum { ROWS = 3 };

TEST(iterator_in_data_directives) {
    double storage[ROWS][COUNT], *rows[ROWS];
    for (int row = 0; row < ROWS; row++) {
        fill(rows[row] = storage[row]);
    }
#pragma omp target enter data map(iterator(r = 0:ROWS), to: rows[r][0:COUNT])
    for (int row = 0; row < ROWS; row++) {
        llvm_openmp.add(PRESENT, rows[row], BYTES, 1);
    }
#pragma omp target update from(iterator(r = 0:ROWS:2): rows[r][0:COUNT])
    CHECK_ADDED(rows[0], 1);
    CHECK_STALE(rows[1]);
    CHECK_ADDED(rows[2], 1);
#pragma omp target exit data map(iterator(r = 0:ROWS), from: rows[r][0:COUNT])
    CHECK_ADDED(rows[1], 1);
}

static void add_to_rows(double **rows) {
#pragma omp target map(iterator(r = 0:ROWS), tofrom: rows[r][0:FEW])
    for (int row = 0; row < ROWS; row++) {
        ADD_TO_EACH(rows[row], FEW, 1)
    }
}

/* Every launch has the same items, but the last one's rows are others. */
TEST(iterator_in_repeated_kernel) {
    double storage[2 * ROWS][COUNT], *rows[ROWS];
    for (int row = 0; row < 2 * ROWS; row++) {
        fill(storage[row]);
    }
    llvm_openmp.enter(TO, storage, ROWS * BYTES);
    llvm_openmp.enter(ALLOC, rows, sizeof rows);
    for (int launch = 0; launch < 3; launch++) {
        for (int row = 0; row < ROWS; row++) {
            rows[row] = storage[row + (launch == 2 ? ROWS : 0)];
        }
        add_to_rows(rows);
    }
    CHECK_STALE(storage[ROWS - 1]);
    CHECK_ADDED_TO(storage[2 * ROWS - 1], 0, FEW, 1);
    llvm_openmp.exit(RELEASE, rows, sizeof rows);
    llvm_openmp.exit(FROM, storage, ROWS * BYTES);
    CHECK_ADDED_TO(storage[ROWS - 1], 0, FEW, 2);
}

__attribute__((noinline)) static void enter_rows_after(int *gate, double **rows) {
#pragma omp target enter data map(iterator(r = 0:ROWS), to: rows[r][0:COUNT]) nowait               \
    depend(inout: *gate)
}

/* The second call writes its elements where the first had them. */
TEST(iterator_outlives_its_frame) {
    double storage[2 * ROWS][COUNT], *rows[2 * ROWS];
    for (int row = 0; row < 2 * ROWS; row++) {
        fill(rows[row] = storage[row]);
    }
#pragma omp parallel num_threads(1)
    {
        int gate;
        enter_rows_after(&gate, rows);
        enter_rows_after(&gate, &rows[ROWS]);
#pragma omp taskwait
    }
    for (int row = 0; row < 2 * ROWS; row++) {
        CHECK_PRESENT(rows[row]);
        llvm_openmp.exit(RELEASE, rows[row], BYTES);
    }
}
#else
NEEDS_GCC(16, iterator_in_data_directives)
NEEDS_GCC(16, iterator_in_repeated_kernel)
NEEDS_GCC(16, iterator_outlives_its_frame)
#endif
