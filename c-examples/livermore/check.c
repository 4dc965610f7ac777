/* Runs one stage of the port in step with the serial code. */
#include <stdio.h>

#include "driver.h"
#include "example.h"

void require_same(const struct state *state, const struct state *serial, array_set arrays,
                  const char *when) {
    if (!agrees(state->result, serial->result)) {
        errx(EXIT_FAILURE, "%s: the result is %.17g, but the serial code gives %.17g", when,
             state->result, serial->result);
    }
    FOR_EACH_ARRAY(id, arrays & ~A(SCRATCH)) {
        char name[96];
        snprintf(name, sizeof name, "%s: %s", when, array_name(id));
        require_agreement(name, state->array[id], serial->array[id], serial->length[id]);
    }
}

/* Reads the device's arrays into a separate state. The host's own stay stale, so a kernel that
 * used them, or a missing update, gives a wrong answer. */
static void read_device(const struct state *state, array_set arrays, struct state *copy) {
    int device_number;
    REQUIRE(copresent_get_device(&device_number));
    FOR_EACH_ARRAY(id, arrays) {
        size_t bytes = state->length[id] * sizeof(double);
        void *device;
        REQUIRE(copresent_lookup(state->array[id], bytes, &device));
        REQUIRE(copresent_copy(copy->array[id], device, bytes, COPRESENT_HOST, device_number,
                               COPRESENT_SYNC));
    }
    copy->result = state->result;
}

static void run_kernel(struct state *state, const struct kernel *kernel, enum model model,
                       const struct data_directives *data) {
    if (kernel->in[model] != NULL) {
        kernel->in[model](state);
        return;
    }
    data->update_host(state, kernel->reads | kernel->writes);
    kernel->in[SERIAL](state);
    data->update_device(state, kernel->writes);
}

uint64_t run_checked(long n, mix in_openmp, const struct data_directives *data) {
    struct state state = state_create(n, ALL_ARRAYS);
    struct state serial = state_create(n, ALL_ARRAYS);
    struct state copy = state_create(n, ALL_ARRAYS);
    uint64_t moved_before = bytes_moved();
    uint64_t moved_by_checks = 0;

    data->copy_in(&state, ALL_ARRAYS);
    if (bytes_moved() == moved_before) {
        errx(EXIT_FAILURE, "the two models share no arrays: use `copresent run`");
    }
    for (int number = 1; number <= KERNEL_COUNT; number++) {
        const struct kernel *kernel = &kernels[number];
        run_kernel(&state, kernel, in_openmp & (1u << number) ? OPENMP : OPENACC, data);
        kernel->in[SERIAL](&serial);

        uint64_t before_check = bytes_moved();
        read_device(&state, kernel->writes, &copy);
        require_same(&copy, &serial, kernel->writes, kernel->name);
        moved_by_checks += bytes_moved() - before_check;
    }
    data->copy_out(&state, ALL_ARRAYS);
    require_same(&state, &serial, ALL_ARRAYS, "at the end");

    state_destroy(&state);
    state_destroy(&serial);
    state_destroy(&copy);
    return bytes_moved() - moved_before - moved_by_checks;
}
