/* What only a real driver shows. */
#include "driver.h"

static void *current_context(void) {
    void *context;
    CALL_DRIVER("cuCtxGetCurrent", (void **), &context);
    return context;
}

TEST(callers_context_is_restored) {
    void *own;
    CALL_DRIVER("cuInit", (unsigned), 0);
    CALL_DRIVER("cuCtxCreate_v2", (void **, unsigned, int), &own, 0, 0);
    CHECK_DEVICE_VALUES(enter_filled(array_a, 1), COUNT, 1);
    finish_queue(new_queue());
    CHECK_OK(copresent_exit(array_a, BYTES, COPRESENT_TO_HOST));
    CHECK_EQUAL(current_context(), own);
}

TEST(driver_memory_and_streams_stay_the_callers) {
    void *device;
    void *stream;
    copresent_queue queue;
    enter_context_of(new_queue());
    CALL_DRIVER("cuMemAlloc_v2", (void **, size_t), &device, BYTES);
    CALL_DRIVER("cuStreamCreate", (void **, unsigned), &stream, 0);
    CHECK_REFUSED(copresent_associate(array_a, array_b, BYTES), COPRESENT_INVALID,
                  address_text(array_b));

    fill(array_a, COUNT, 1);
    CHECK_OK(copresent_associate(array_a, device, BYTES));
    CHECK_OK(copresent_queue_from_stream(stream, &queue));
    CHECK_OK(copresent_update_async(array_a, BYTES, COPRESENT_TO_DEVICE, queue));
    finish_queue(queue);
    CHECK_OK(copresent_shutdown());

    CHECK_DEVICE_VALUES(device, COUNT, 1);
    CALL_DRIVER("cuStreamDestroy_v2", (void *), stream);
    CALL_DRIVER("cuMemFree_v2", (void *), device);
}

TEST(full_gpu_empties_the_pool_before_failing) {
    size_t available;
    size_t total;
    void *refused;
    enter_context_of(new_queue());
    CALL_DRIVER("cuMemGetInfo_v2", (size_t *, size_t *), &available, &total);
    const size_t tenth = available / 10;
    CHECK_OK(copresent_pool_set_limit(total));

    void *first = allocate_device(6 * tenth);
    CHECK_REFUSED(copresent_alloc(6 * tenth, &refused), COPRESENT_NO_MEMORY, "memory");
    CHECK_OK(copresent_free(first));
    CHECK(statistics().bytes_pooled >= 6 * tenth);
    CHECK_OK(copresent_free(allocate_device(8 * tenth)));
}

static void *load_trapping_kernel(void) {
    static const char source[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                                 ".visible .entry fail() { trap; }\n";
    void *module;
    void *kernel;
    CALL_DRIVER("cuModuleLoadData", (void **, const void *), &module, source);
    CALL_DRIVER("cuModuleGetFunction", (void **, void *, const char *), &kernel, module, "fail");
    return kernel;
}

static void pass_status_on(copresent_status status, void *event) {
    CHECK_OK(copresent_event_signal(*(copresent_event *)event, status));
}

TEST(failed_kernel_fails_its_event_and_fires_its_hook) {
    void *stream;
    copresent_queue queue = new_queue();
    CHECK_OK(copresent_queue_stream(queue, &stream));
    enter_context_of(queue);
    void *kernel = load_trapping_kernel();
    enter_filled(array_a, 1);

    gate closed = close_gate(queue);
    pthread_t opener = open_gate_later(closed);
    CALL_DRIVER("cuLaunchKernel",
                (void *, int, int, int, int, int, int, int, void *, void *, void *), kernel, 1, 1,
                1, 1, 1, 1, 0, stream, NULL, NULL);
    copresent_event event = record_event(queue);
    copresent_event hook_fired = new_user_event();
    CHECK_OK(copresent_event_on_complete(event, pass_status_on, &hook_fired));
    pthread_join(opener, NULL);

    CHECK_STATUS(copresent_event_wait(hook_fired, NO_TIME_LIMIT), COPRESENT_DEVICE_ERROR);
    CHECK_ERROR(copresent_event_query(event), COPRESENT_DEVICE_ERROR, "CUDA_ERROR");
    CHECK_STATUS(copresent_queue_synchronize(queue), COPRESENT_DEVICE_ERROR);
    CHECK_STATUS(copresent_update(array_a, BYTES, COPRESENT_TO_HOST), COPRESENT_DEVICE_ERROR);
}
