/* Clauses and routines that only OpenMP has, on data that OpenACC shares. For gcc and clang. */
#include <omp.h>

#include "fields.h"

TEST_THIS_OPENMP(implicit_map_of_array) {
    ARRAY(values);
    double sum = 0;
    openacc.enter(TO, values, BYTES);
#pragma omp target teams distribute parallel for reduction(+: sum) map(sum)
    for (int i = 0; i < COUNT; i++) {
        values[i] += 1;
        sum += values[i] - i;
    }
    CHECK_EQUAL(sum, COUNT);
    CHECK_STALE(values);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

/* An implicit map of an array of which a section is present means that section. */
TEST_THIS_OPENMP(implicit_map_of_partly_present_array) {
    ARRAY(values);
    openacc.enter(TO, &values[8], 16 * sizeof(double));
#pragma omp target
    for (int i = 8; i < 24; i++) {
        values[i] += 1;
    }
    CHECK_STALE(values);
    openacc.exit(FROM, &values[8], 16 * sizeof(double));
    CHECK_ADDED_TO(values, 8, 16, 1);
}

/* A firstprivate array is a copy of the host's, even while the array is present. */
TEST_THIS_OPENMP(firstprivate_is_not_shared) {
    ARRAY(values);
    double seen = -1;
    openacc.enter(TO, values, BYTES);
    openacc.add(PRESENT, values, BYTES, 1);
#pragma omp target firstprivate(values) map(from: seen)
    seen = values[5];
    CHECK_EQUAL(seen, 5);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

TEST_THIS_OPENMP(one_count_per_construct) {
    ARRAY(values);
    double *low = values;
    double *high = &values[COUNT / 2];
    openacc.enter(TO, values, BYTES);
#pragma omp target enter data map(to: low[0:8], high[0:8])
    openacc.exit(RELEASE, values, BYTES);
    CHECK_PRESENT(values);
    openacc.exit(RELEASE, values, BYTES);
    CHECK_ABSENT(values);
}

TEST_THIS_OPENMP(use_device_addr) {
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
#pragma omp target data use_device_addr(values)
    openacc.add_on_device(values, BYTES, 1);
    CHECK_STALE(values);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

TEST_THIS_OPENMP(map_and_use_device_ptr) {
    ARRAY(values);
    double *pointer = values;
#pragma omp target data map(pointer[0:COUNT]) use_device_ptr(pointer)
    {
        CHECK_EQUAL(pointer, openacc.device_address(values));
        openacc.add_on_device(pointer, BYTES, 1);
        CHECK_STALE(values);
    }
    CHECK_ADDED(values, 1);
}

TEST_THIS_OPENMP(openmp_members) {
    FIELDS(fields);
#pragma omp target enter data map(to: fields.left, fields.right)
    CHECK_ABSENT(fields.unused);
    openacc.add(PRESENT, fields.right, BYTES, 1);
#pragma omp target map(fields.left, fields.right)
    for (int i = 0; i < COUNT; i++) {
        fields.left[i] = fields.right[i] + 1;
    }
    CHECK_STALE(fields.left);
#pragma omp target exit data map(from: fields.left, fields.right)
    CHECK_ADDED(fields.left, 2);
    CHECK_ADDED(fields.right, 1);
}

TEST_THIS_OPENMP(openmp_members_of_present_struct) {
    FIELDS(fields);
    openacc.enter(ALLOC, &fields, sizeof fields);
#pragma omp target map(always, to: fields.left) map(fields.right)
    for (int i = 0; i < COUNT; i++) {
        fields.left[i] += 1;
        fields.right[i] = i + 2;
    }
    CHECK_STALE(fields.right);
    /* The last reference goes by the members' names, so both must be copied before it does. */
#pragma omp target exit data map(from: fields.left, fields.right)
    CHECK_ADDED(fields.left, 1);
    CHECK_ADDED(fields.right, 2);
    CHECK_ABSENT(&fields);
}

TEST_THIS_OPENMP(initial_device_is_the_host) {
    ARRAY(values);
    int host = omp_get_initial_device();
    openacc.enter(TO, values, BYTES);
#pragma omp target map(values) device(host)
    ADD_TO_EACH(values, COUNT, 1)
#pragma omp target exit data map(delete: values) device(host)
    CHECK_ADDED(values, 1);
    openacc.exit(FROM, values, BYTES);
    CHECK_STALE(values);
}

TEST_THIS_OPENMP(device_clause) {
    if (omp_get_num_devices() < 2) {
        SKIP("needs two devices");
    }
    ARRAY(values);
#pragma omp target enter data map(to: values) device(1)
    CHECK_ABSENT(values);
    openacc.set_device(1);
    openacc.add(PRESENT, values, BYTES, 1);
    CHECK_STALE(values);
#pragma omp target exit data map(from: values) device(1)
    CHECK_ADDED(values, 1);
}

TEST_THIS_OPENMP(openmp_association) {
    ARRAY(values);
    int number = omp_get_default_device();
    void *device = omp_target_alloc(BYTES, number);
    CHECK_EQUAL(omp_target_associate_ptr(values, device, BYTES, 0, number), 0);
    CHECK_EQUAL(openacc.device_address(values), device);
    openacc.update(TO, values, BYTES);
    add_in_every_model(values);
    openacc.exit(DELETE, values, BYTES);
    CHECK_PRESENT(values);

    CHECK_EQUAL(omp_target_disassociate_ptr(values, number), 0);
    CHECK_ABSENT(values);
    CHECK_STALE(values);
    openacc.read_device(values, device, BYTES);
    CHECK_ADDED(values, MODEL_COUNT);
    omp_target_free(device, number);
}

TEST_THIS_OPENMP(conflicting_association_is_refused) {
    ARRAY(values);
    int number = omp_get_default_device();
    void *device = omp_target_alloc(BYTES, number);
    openacc.enter(TO, values, BYTES / 2);
    void *original = openacc.device_address(values);
    CHECK(omp_target_associate_ptr(values, device, BYTES / 2, 0, number) != 0);
    CHECK(omp_target_associate_ptr(&values[8], device, BYTES / 2, 0, number) != 0);
    CHECK_EQUAL(llvm_openmp.device_address(values), original);
    CHECK_ABSENT(&values[COUNT / 2]);
    openacc.exit(RELEASE, values, BYTES / 2);
    omp_target_free(device, number);
}

/* What programs do without copresent. The association adds nothing, and takes nothing away. */
TEST_THIS_OPENMP(association_by_hand) {
    ARRAY(values);
    int number = omp_get_default_device();
    openacc.enter(TO, values, BYTES);
    void *device = openacc.device_address(values);
    CHECK_EQUAL(omp_target_associate_ptr(values, device, BYTES, 0, number), 0);
    add_in_every_model(values);
    CHECK_EQUAL(omp_target_disassociate_ptr(values, number), 0);
    CHECK_PRESENT(values);
    CHECK_STALE(values);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, MODEL_COUNT);
}

TEST_THIS_OPENMP(nowait_in_parallel_region) {
    ARRAY(values);
    openacc.enter(ALLOC, values, BYTES);
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp target update to(values) nowait depend(out: values)
#pragma omp target nowait depend(inout: values)
        ADD_TO_EACH(values, COUNT, 1)
    }
    CHECK_STALE(values);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}
