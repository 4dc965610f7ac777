/* Clauses and constructs that only OpenACC has, on data that OpenMP shares. */
#include "fields.h"

TEST_EACH_OPENMP(no_create) {
    ARRAY(mapped);
    ARRAY(unmapped);
    bool use_unmapped = openmp->is_present(unmapped);
    openmp->enter(TO, mapped, BYTES);
#pragma acc data no_create(mapped, unmapped)
    {
        CHECK_ABSENT(unmapped);
#pragma acc parallel loop no_create(mapped, unmapped)
        for (int i = 0; i < COUNT; i++) {
            mapped[i] += use_unmapped ? unmapped[i] : 1;
        }
    }
    CHECK_STALE(mapped);
    openmp->exit(FROM, mapped, BYTES);
    CHECK_ADDED(mapped, 1);
}

static double *address_if_present(double *host) {
    double *address = NULL;
#pragma acc host_data use_device(host) if_present
    address = host;
    return address;
}

TEST_EACH_OPENMP(host_data_if_present) {
    ARRAY(values);
    CHECK_EQUAL(address_if_present(values), values);
    openmp->enter(ALLOC, values, BYTES);
    CHECK(address_if_present(values) != values);
    CHECK_EQUAL(address_if_present(values), openmp->device_address(values));
    openmp->exit(RELEASE, values, BYTES);
}

TEST_EACH_OPENMP(compute_constructs) {
    ARRAY(values);
    double sum = 0;
    openmp->enter(TO, values, BYTES);
#pragma acc kernels
    ADD_TO_EACH(values, COUNT, 1)
#pragma acc parallel loop default(present)
    ADD_TO_EACH(values, COUNT, 2)
#pragma acc parallel loop reduction(+: sum)
    for (int i = 0; i < COUNT; i++) {
        sum += values[i] - i;
    }
    CHECK_EQUAL(sum, 3 * COUNT);
    CHECK_STALE(values);
    openmp->exit(FROM, values, BYTES);
    CHECK_ADDED(values, 3);
}

static void add_to_declared_local(const struct model *openmp, double *result) {
    double local[COUNT];
#pragma acc declare create(local)
    fill(local);
    openmp->update(TO, local, BYTES);
    openmp->add(TOFROM, local, BYTES, 1);
    CHECK_STALE(local);
    openmp->update(FROM, local, BYTES);
    memcpy(result, local, BYTES);
}

TEST_EACH_OPENMP(declare_in_function) {
    ARRAY(result);
    add_to_declared_local(openmp, result);
    CHECK_ADDED(result, 1);
}

TEST_EACH_OPENMP(openacc_members_count_apart) {
    FIELDS(fields);
#pragma acc enter data copyin(fields.left, fields.right)
    CHECK_ABSENT(fields.unused);
    openmp->add(TOFROM, fields.right, BYTES, 1);
#pragma acc parallel loop present(fields.left, fields.right)
    for (int i = 0; i < COUNT; i++) {
        fields.left[i] = fields.right[i] + 1;
    }
    openmp->exit(FROM, fields.left, BYTES);
    CHECK_ADDED(fields.left, 2);
    CHECK_STALE(fields.right);
    CHECK_PRESENT(fields.right);
    openmp->exit(FROM, fields.right, BYTES);
    CHECK_ADDED(fields.right, 1);
}

TEST_EACH_OPENMP(openacc_members_of_present_struct) {
    FIELDS(fields);
    openmp->enter(TO, &fields, sizeof fields);
#pragma acc parallel loop copy(fields.left, fields.right)
    for (int i = 0; i < COUNT; i++) {
        fields.left[i] += 1;
        fields.right[i] += 2;
    }
    CHECK_STALE(fields.left);
#pragma acc update self(fields.right)
    CHECK_ADDED(fields.right, 2);
    CHECK_STALE(fields.left);
    openmp->exit(RELEASE, &fields, sizeof fields);
}
