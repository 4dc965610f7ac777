/* Times each offloaded kernel in five ways, and checks every result that it times. */
#include <stdio.h>

#include "driver.h"
#include "example.h"

enum { REPEATS = 3 };

static array_set arrays_of(const struct kernel *kernel) {
    return kernel->reads | kernel->writes;
}

static void call_serial(const struct kernel *kernel, struct state *state) {
    kernel->in[SERIAL](state);
}

static void call_openacc(const struct kernel *kernel, struct state *state) {
    kernel->in[OPENACC](state);
}

static void call_openmp(const struct kernel *kernel, struct state *state) {
    kernel->in[OPENMP](state);
}

/* What a half-ported program does without copresent: each runtime has a copy of its own. */
static void call_through_host(const struct kernel *kernel, struct state *state) {
    openacc_data.update_host(state, arrays_of(kernel));
    openmp_data.copy_in(state, arrays_of(kernel));
    kernel->in[OPENMP](state);
    openmp_data.copy_out(state, kernel->writes);
    openmp_data.release(state, kernel->reads);
    openacc_data.update_device(state, kernel->writes);
}

/* Sharing and unsharing are inside the timed call, as in a routine that was ported alone. */
static void call_shared(const struct kernel *kernel, struct state *state) {
    FOR_EACH_ARRAY(id, arrays_of(kernel)) {
        REQUIRE(copresent_share(state->array[id], state->length[id] * sizeof(double)));
    }
    kernel->in[OPENMP](state);
    FOR_EACH_ARRAY(id, arrays_of(kernel)) {
        REQUIRE(copresent_unshare(state->array[id]));
    }
}

enum { COLUMNS = 5 };

static const struct column {
    const char *title;
    const struct data_directives *owner;
    void (*call)(const struct kernel *kernel, struct state *state);
} columns[COLUMNS] = {
    {"serial", NULL, call_serial},
    {"OpenACC", &openacc_data, call_openacc},
    {"OpenMP", &openmp_data, call_openmp},
    {"mixed, host", &openacc_data, call_through_host},
    {"mixed, copresent", &openacc_data, call_shared},
};

/* The median in seconds, after one call that warms up. The first copy in and the last copy out are
 * not timed: a program pays them once, whatever its mix. */
static double measure(const struct column *column, const struct kernel *kernel,
                      struct state *state) {
    if (column->owner != NULL) {
        column->owner->copy_in(state, arrays_of(kernel));
    }
    column->call(kernel, state);
    double times[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        double start = seconds();
        column->call(kernel, state);
        times[i] = seconds() - start;
    }
    if (column->owner != NULL) {
        column->owner->copy_out(state, kernel->writes);
        column->owner->release(state, kernel->reads);
    }
    return median(times, REPEATS);
}

static void measure_row(const struct kernel *kernel, long n, double times[COLUMNS]) {
    struct state serial = state_create(n, arrays_of(kernel));
    struct state state = state_create(n, arrays_of(kernel));
    times[0] = measure(&columns[0], kernel, &serial);
    for (int column = 1; column < COLUMNS; column++) {
        times[column] = measure(&columns[column], kernel, &state);
        char when[64];
        snprintf(when, sizeof when, "%s (%s)", kernel->name, columns[column].title);
        require_same(&state, &serial, kernel->writes, when);
        state_reset(&state, kernel->writes);
    }
    state_destroy(&serial);
    state_destroy(&state);
}

/* In the automatic mode OpenMP's maps copy nothing, so there is no way through the host to time. */
static void require_separate_tables(long n) {
    struct state probe = state_create(n, A(X));
    uint64_t before = bytes_moved();
    openacc_data.copy_in(&probe, A(X));
    openacc_data.release(&probe, A(X));
    state_destroy(&probe);
    if (bytes_moved() != before) {
        errx(EXIT_FAILURE, "--time needs the plain runtimes: use `copresent run --no-auto`");
    }
}

static void print_row(const char *label, const double values[COLUMNS], double scale) {
    printf("%-26s", label);
    for (int column = 0; column < COLUMNS; column++) {
        printf(" %16.3f", values[column] * scale);
    }
    printf("\n");
}

void print_timings(long n) {
    require_separate_tables(n);
    printf("n = %ld; median of %d calls\n%-26s", n, REPEATS, "milliseconds");
    for (int column = 0; column < COLUMNS; column++) {
        printf(" %16s", columns[column].title);
    }
    printf("\n");

    double sums[COLUMNS] = {0};
    double products[COLUMNS] = {1, 1, 1, 1, 1};
    int rows = 0;
    for (int number = 1; number <= KERNEL_COUNT; number++) {
        if (kernels[number].in[OPENACC] == NULL) {
            continue;
        }
        double times[COLUMNS];
        measure_row(&kernels[number], n, times);
        char label[32];
        snprintf(label, sizeof label, "%2d %s", number, kernels[number].name);
        print_row(label, times, 1000);
        for (int column = 0; column < COLUMNS; column++) {
            sums[column] += times[0] / times[column];
            products[column] *= times[0] / times[column];
        }
        rows++;
    }

    double geometric[COLUMNS];
    for (int column = 0; column < COLUMNS; column++) {
        geometric[column] = pow(products[column], 1.0 / rows);
    }
    print_row("mean speed-up", sums, 1.0 / rows);
    print_row("geometric mean speed-up", geometric, 1);
}
