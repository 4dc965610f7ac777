/* OpenMP's named devices and newer routines, as GCC's code calls them. */
#include <omp.h>

#include "release.h"

/* GCC 12's header has none of these. */
enum { INITIAL_DEVICE = -1, INVALID_DEVICE = -4, DEFAULT_DEVICE = -5 };

/* Nor has libgomp 12 the routines, so they are bound only when the program runs. */
#define NEWER __attribute__((weak))
NEWER int omp_target_is_accessible(const void *, size_t, int);
NEWER void *omp_target_memset(void *, int, size_t, int);
NEWER void *omp_target_memset_async(void *, int, size_t, int, int, omp_depend_t *);
NEWER int omp_target_memcpy_async(void *, const void *, size_t, size_t, size_t, int, int, int,
                                  omp_depend_t *);
NEWER int omp_target_memcpy_rect_async(void *, const void *, size_t, int, const size_t *,
                                       const size_t *, const size_t *, const size_t *,
                                       const size_t *, int, int, int, omp_depend_t *);

TEST(named_devices_in_routines) {
    ARRAY(values);
    double copy[COUNT] = {0};
    llvm_openmp.enter(TO, values, BYTES);
    llvm_openmp.add(PRESENT, values, BYTES, 1);
    CHECK(omp_target_is_present(values, DEFAULT_DEVICE));
    CHECK(!omp_target_is_present(copy, DEFAULT_DEVICE));
    CHECK(omp_target_is_present(copy, INITIAL_DEVICE));
    CHECK(omp_target_is_accessible(copy, BYTES, INITIAL_DEVICE));

    void *from = llvm_openmp.device_address(values);
    void *between = omp_target_alloc(BYTES, DEFAULT_DEVICE);
    CHECK_EQUAL(omp_target_memcpy(between, from, BYTES, 0, 0, DEFAULT_DEVICE, DEFAULT_DEVICE), 0);
    CHECK_EQUAL(omp_target_memcpy(copy, between, BYTES, 0, 0, INITIAL_DEVICE, DEFAULT_DEVICE), 0);
    omp_target_free(between, DEFAULT_DEVICE);
    llvm_openmp.exit(RELEASE, values, BYTES);
    CHECK_STALE(values);
    CHECK_ADDED(copy, 1);
}

static void add_on(int device, double *values, double amount) {
#pragma omp target device(device) map(tofrom: values[0:COUNT])
    ADD_TO_EACH(values, COUNT, amount)
}

TEST(default_device_in_directives) {
    ARRAY(values);
    int device = omp_get_default_device();
    llvm_openmp.enter(TO, values, BYTES);
    omp_set_default_device(DEFAULT_DEVICE);
    CHECK_EQUAL(omp_get_default_device(), device);
    add_on(DEFAULT_DEVICE, values, 5);
    CHECK_STALE(values);

    omp_set_default_device(INITIAL_DEVICE);
    add_on(DEFAULT_DEVICE, values, 1);
    CHECK_ADDED(values, 1);

    omp_set_default_device(device);
    llvm_openmp.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 5);
}

TEST(first_construct_is_in_a_team) {
    ARRAY(values);
#pragma omp parallel num_threads(1)
    {
#pragma omp target enter data map(to: values)
    }
    llvm_openmp.add(PRESENT, values, BYTES, 1);
    llvm_openmp.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
}

TEST(invalid_device_in_directive) {
    ARRAY(values);
    add_on(INVALID_DEVICE, values, 1);
}

TEST(invalid_device_in_routine) {
    CHECK(!omp_target_alloc(1, INVALID_DEVICE));
}

/* Only the first 4096 bytes of a fill are uploaded. */
TEST(fill_follows_queued_kernel) {
    enum { LENGTH = 3 * 4096 + 5 };
    static double values[2 * 4096];
    const unsigned char *bytes = (const unsigned char *)values;
    openacc.enter(TO, values, sizeof values);
    char *device = openacc.device_address(values);
    openacc.add_async(values, sizeof values, 1);
    CHECK_EQUAL(omp_target_memset(device, 0xab, LENGTH, DEFAULT_DEVICE), (void *)device);
    openacc.wait();
    CHECK_EQUAL(values[0], 0);
    openacc.exit(FROM, values, sizeof values);
    for (int i = 0; i < LENGTH; i++) {
        CHECK_EQUAL(bytes[i], 0xab);
    }
    CHECK_EQUAL(bytes[LENGTH], 0);
    CHECK_EQUAL(values[COUNT_OF(values) - 1], 1);
}

/* With one thread, the task before them runs only if their dependence makes it. */
TEST(asynchronous_routines_keep_their_order) {
    double source[COUNT] = {0}, result[COUNT] = {0}, copy[COUNT] = {0};
    size_t half = COUNT / 2, whole = COUNT;
    int device = omp_get_default_device();
    void *memory = omp_target_alloc(BYTES, device);
    omp_depend_t chain;
#pragma omp parallel num_threads(1)
    {
#pragma omp depobj(chain) depend(inout: source)
#pragma omp task depend(out: source)
        fill(source);
        omp_target_memset_async(memory, 0, BYTES, device, 1, &chain);
        CHECK_EQUAL(omp_target_memcpy_rect_async(memory, source, sizeof(double), 1, &half, &half,
                                                 &half, &whole, &whole, device, INITIAL_DEVICE, 1,
                                                 &chain),
                    0);
        CHECK_EQUAL(
            omp_target_memcpy_async(copy, memory, BYTES, 0, 0, INITIAL_DEVICE, device, 1, &chain),
            0);
        CHECK_EQUAL(omp_target_memcpy_async(result, copy, BYTES, 0, 0, INITIAL_DEVICE,
                                            INITIAL_DEVICE, 1, &chain),
                    0);
#pragma omp taskwait
    }
    omp_target_free(memory, device);
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQUAL(result[i], i < COUNT / 2 ? 0 : i);
    }
}
