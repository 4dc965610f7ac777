/* The context in which libgomp's real nvptx plugin works, on a GPU or on mock_cuda.c. */
#include <dlfcn.h>
#include <omp.h>
#include <openacc.h>
#include <pthread.h>

#include "child.h"

static void *driver_function(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    CHECK(driver);
    return dlsym(driver, name);
}

static int last_device(void) {
    int count = acc_get_num_devices(acc_device_nvidia);
    CHECK(count > 0);
    return count - 1;
}

static void *primary_context(int device) {
    int (*retain)(void **, int) = driver_function("cuDevicePrimaryCtxRetain");
    void *context = NULL;
    CHECK_EQUAL(retain(&context, device), 0);
    return context;
}

static void *libgomp_context(int device) {
    acc_set_device_num(device, acc_device_nvidia);
    return acc_get_current_cuda_context();
}

static void check_libgomp_uses_primary(int device) {
    void *context = libgomp_context(device);
    CHECK_EQUAL(context, primary_context(device));
}

/* Shows what the other cases would see without the forwarder. */
TEST(alone_libgomp_makes_its_own) {
    void *context = libgomp_context(last_device());
    CHECK(context);
    CHECK(context != primary_context(last_device()));
}

TEST(on_every_device) {
    for (int device = last_device(); device >= 0; device--) {
        check_libgomp_uses_primary(device);
    }
}

static void *start_with_openmp(void *unused) {
    CHECK(!omp_target_is_present(&unused, last_device()));
    return NULL;
}

TEST(when_a_worker_starts_openmp_first) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, start_with_openmp, NULL), 0);
    pthread_join(thread, NULL);
    check_libgomp_uses_primary(last_device());
}

TEST(when_another_context_is_current) {
    int (*create)(void **, unsigned, int) = driver_function("cuCtxCreate_v2");
    void *other = NULL;
    CHECK_EQUAL(create(&other, 0, last_device()), 0);
    check_libgomp_uses_primary(last_device());
}

TEST(after_a_shutdown) {
    check_libgomp_uses_primary(last_device());
    acc_shutdown(acc_device_nvidia);
    check_libgomp_uses_primary(last_device());
}

TEST(a_forked_child_keeps_its_status) {
    check_libgomp_uses_primary(last_device());
    acc_wait_all_async(1);
    CHECK(acc_get_cuda_stream(1));
    check_child_exits(NULL);
    acc_wait_all();
}

/* libgomp would make `nowait` kernels asynchronous if async_run were there. */
TEST(missing_functions_stay_missing) {
    last_device();
    void *plugin = dlopen("libgomp-plugin-nvptx.so.1", RTLD_LAZY | RTLD_NOLOAD);
    CHECK(dlsym(plugin, "copresent_nvptx_forwarder"));
    CHECK(dlsym(plugin, "GOMP_OFFLOAD_run"));
    CHECK(!dlsym(plugin, "GOMP_OFFLOAD_async_run"));
}
