/* Libraries that are loaded, unloaded and loaded again, beside data that stays on the device.
 *
 *     program CASE FIRST_VARIANT SECOND_VARIANT
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "models/cases.h"
#include "plugin.h"

#define CALL(library, function) ((__typeof__(function) *)dlsym(library, #function))

static char **variants;

static void *load(int variant) {
    void *library = dlopen(variants[variant], RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        FAIL("%s", dlerror());
    }
    return library;
}

/* Returns where its global was. */
static int *use_and_unload(void *library, int variant, int factor) {
    int *global = CALL(library, plugin_factor)();
    CHECK_EQUAL(CALL(library, plugin_scale)(2), 2 * (FIRST_FACTOR + variant));
    CALL(library, plugin_set_factor)(factor);
    CHECK_EQUAL(CALL(library, plugin_scale)(3), 3 * factor);
    CHECK(openacc.is_present(global));
    CHECK(dlclose(library) == 0);
    CHECK(!openacc.is_present(global));
    return global;
}

TEST(same_library_returns) {
    for (int round = 0; round < 4; round++) {
        use_and_unload(load(0), 0, round + 2);
    }
}

TEST(another_takes_its_place) {
    for (int round = 0; round < 6; round++) {
        use_and_unload(load(round % 2), round % 2, round + 2);
    }
}

/* Its old place cannot be read, so whatever still looks there crashes. */
TEST(library_returns_elsewhere) {
    uintptr_t page = sysconf(_SC_PAGESIZE);
    for (int round = 0; round < 3; round++) {
        void *library = load(0);
        Dl_info found;
        CHECK(dladdr(CALL(library, plugin_factor)(), &found));
        uintptr_t end = (uintptr_t)use_and_unload(library, 0, round + 2) / page * page + page;
        void *taken = mmap(found.dli_fbase, end - (uintptr_t)found.dli_fbase, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(taken != MAP_FAILED);
    }
}

TEST(one_stays_while_another_goes) {
    void *stays = load(0);
    CALL(stays, plugin_set_factor)(7);
    for (int round = 0; round < 3; round++) {
        CHECK(dlclose(load(1)) == 0);
        use_and_unload(load(1), 1, round + 2);
        CHECK_EQUAL(CALL(stays, plugin_scale)(2), 14);
    }
}

TEST(program_updates_global_first) {
    for (int round = 0; round < 3; round++) {
        void *library = load(0);
        int *global = CALL(library, plugin_factor)();
        CHECK(openacc.is_present(global));
        *global = round + 2;
        openacc.update(TO, global, sizeof *global);
        CHECK_EQUAL(CALL(library, plugin_scale)(3), 3 * (round + 2));
        CHECK(dlclose(library) == 0);
    }
}

TEST(linked_variable_is_mapped_anew) {
    for (int round = 0; round < 4; round++) {
        void *library = load(round % 2);
        CHECK_EQUAL(CALL(library, plugin_read_linked)(round + 1), round + 1);
        CHECK_EQUAL(CALL(library, plugin_read_linked)(round + 5), round + 5);
        CHECK(dlclose(library) == 0);
    }
}

TEST(entered_data_goes_with_its_library) {
    for (int round = 0; round < 3; round++) {
        void *library = load(0);
        CHECK_EQUAL(CALL(library, plugin_read_entered)(round + 1), round + 1);
        CHECK_EQUAL(CALL(library, plugin_read_entered)(9), round + 1);
        CHECK(dlclose(library) == 0);
    }
}

TEST(error_names_the_second_library) {
    use_and_unload(load(0), 0, 2);
    CALL(load(1), plugin_fail)();
}

static atomic_bool is_done;
static atomic_int kernels;

static void *run_kernels(void *context) {
    const struct model *model = context;
    ARRAY(values);
    int count = 0;
    for (; !is_done; count++, kernels++) {
        model->add(TOFROM, values, BYTES, 1);
    }
    CHECK_ADDED(values, count);
    return NULL;
}

static void load_beside(int count, const struct model *const *busy) {
    pthread_t threads[MODEL_COUNT];
    for (int i = 0; i < count; i++) {
        CHECK(pthread_create(&threads[i], NULL, run_kernels, (void *)busy[i]) == 0);
    }
    for (int round = 0; round < 20; round++) {
        for (int before = kernels; kernels == before;) {
            usleep(100);
        }
        void *unused = load(1), *used = load(0);
        CHECK(dlclose(unused) == 0);
        use_and_unload(used, 0, round + 2);
    }
    is_done = true;
    for (int i = 0; i < count; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
    }
}

TEST(comes_and_goes_while_kernels_run) {
    load_beside(MODEL_COUNT, models);
}

TEST(constructor_runs_kernel_while_others_run) {
    /* Each runtime opens files as it starts, under locks that a constructor would wait for. */
    ARRAY(values);
    add_in_every_model(values);
    CHECK(setenv("PLUGIN_RUNS_KERNEL_WHEN_LOADED", "1", 1) == 0);
    load_beside(MODEL_COUNT, models);
}

int main(int argc, char **argv) {
    CHECK_EQUAL(argc, 4);
    variants = argv + 2;
    ARRAY(values);
    openacc.enter(TO, values, BYTES);
    int status = run_named_test(argc, argv);
    llvm_openmp.add(TOFROM, values, BYTES, 1);
    CHECK_STALE(values);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 1);
    return status;
}
