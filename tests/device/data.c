/* Memory, devices and globals of the CPU device, as OpenACC and GCC's OpenMP see them. */
#include <omp.h>
#include <openacc.h>

#include "gate.h"

enum { N = 100 };

static void add_one(int *values) {
#pragma acc parallel loop present(values[0 : N])
    for (int i = 0; i < N; i++) {
        values[i] += 1;
    }
}

static void add_ten_with_openmp(int *values) {
#pragma omp target teams distribute parallel for map(values[0 : N])
    for (int i = 0; i < N; i++) {
        values[i] += 10;
    }
}

TEST(separate_memory) {
    int values[N] = {0};
    acc_copyin(values, sizeof values);
    add_one(values);
    add_ten_with_openmp(values);
    CHECK_EQUAL(values[N - 1], 0);
    acc_copyout(values, sizeof values);
    CHECK_EQUAL(values[N - 1], 11);
}

/* The test's regex holds the byte counts. */
TEST(stats) {
    int values[N] = {0};
    acc_copyin(values, sizeof values);
    acc_update_device_async(values, 8, 1);
    acc_update_self_async(values, 40, 1);
    acc_wait(1);
    acc_copyout(values, sizeof values);
    CHECK(!acc_is_present(values, sizeof values));
}

TEST(each_device_has_its_own_copy) {
    CHECK_EQUAL(acc_get_num_devices(acc_device_radeon), 4);
    CHECK_EQUAL(omp_get_num_devices(), 4);
    int values[N] = {0};
    for (int device = 0; device < 4; device++) {
        acc_set_device_num(device, acc_device_radeon);
        CHECK(!acc_is_present(values, sizeof values));
        values[0] = device;
        acc_copyin(values, sizeof values);
    }
    for (int device = 0; device < 4; device++) {
        acc_set_device_num(device, acc_device_radeon);
        acc_copyout(values, sizeof values);
        CHECK_EQUAL(values[0], device);
    }
}

TEST(two_devices) {
    CHECK_EQUAL(acc_get_num_devices(acc_device_radeon), 2);
}

TEST(properties) {
    CHECK_CONTAINS(acc_get_property_string(0, acc_device_radeon, acc_property_name), "CPU");
    size_t free_bytes = acc_get_property(0, acc_device_radeon, acc_property_free_memory);
    CHECK(free_bytes > 0);
    CHECK(free_bytes <= acc_get_property(0, acc_device_radeon, acc_property_memory));
}

TEST(absent_no_create_keeps_its_host_address) {
    int values[N] = {0};
    int *seen = NULL;
#pragma acc serial no_create(values) copyout(seen)
    seen = values;
    CHECK_EQUAL(seen, &values[0]);
}

TEST(target_region_is_a_new_initial_thread) {
    int thread_limit = omp_get_thread_limit();
    int levels = 0;
#pragma omp parallel num_threads(2) reduction(+ : levels)
#pragma omp target map(levels)
    levels = omp_get_level();
    CHECK_EQUAL(levels, 0);

    int teams = 0;
#pragma omp target teams num_teams(3) thread_limit(1) reduction(+ : teams) map(teams)
    teams += 1;
    CHECK_EQUAL(teams, 3);
    CHECK_EQUAL(omp_get_num_teams(), 1);
    CHECK_EQUAL(omp_get_thread_limit(), thread_limit);
}

static int created[N];
#pragma acc declare create(created)

static const int constants[] = {2, 3, 5};
#pragma acc declare copyin(constants)

static int linked[N];
#pragma acc declare link(linked)

TEST(globals_are_their_own_device_copy) {
    for (int run = 0; run < 2; run++) {
        CHECK_EQUAL(acc_deviceptr(created), (void *)created);
        CHECK(acc_is_present((void *)constants, sizeof constants));
        acc_update_self((void *)constants, sizeof constants);

        linked[0] = 7;
#pragma acc parallel loop copy(linked)
        for (int i = 0; i < N; i++) {
            created[i] = constants[2] * linked[0];
        }
        acc_update_self(created, sizeof created);
        CHECK_EQUAL(created[N - 1], 35);
        CHECK_EQUAL(linked[0], 7);

        acc_shutdown(acc_device_radeon);
        acc_init(acc_device_radeon);
    }
}

TEST(globals_of_a_library_loaded_later) {
    acc_init(acc_device_radeon);
    void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);
    CHECK(library);
    void *global = dlsym(library, "library_global");
    CHECK(!acc_is_present(global, sizeof(int)));

    void (*register_globals)(void) = plugin_function("copresent_cpu_register_globals");
    register_globals();
    register_globals();
    CHECK_EQUAL(acc_deviceptr(global), global);
}
