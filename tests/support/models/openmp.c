/* The OpenMP directives behind `struct model`, for gcc and for clang. */
#include <omp.h>

#include "model.h"

static void enter(enum clause clause, void *host, size_t bytes) {
    char *data = host;
    switch (clause) {
    case ALLOC: {
#pragma omp target enter data map(alloc: data[0:bytes])
    } break;
    case TO: {
#pragma omp target enter data map(to: data[0:bytes])
    } break;
    case ALWAYS_TO: {
#pragma omp target enter data map(always, to: data[0:bytes])
    } break;
    default:
        FAIL("enter data has no clause %d", clause);
    }
}

static void leave(enum clause clause, void *host, size_t bytes) {
    char *data = host;
    switch (clause) {
    case RELEASE: {
#pragma omp target exit data map(release: data[0:bytes])
    } break;
    case FROM: {
#pragma omp target exit data map(from: data[0:bytes])
    } break;
    case ALWAYS_FROM: {
#pragma omp target exit data map(always, from: data[0:bytes])
    } break;
    case DELETE: {
#pragma omp target exit data map(delete: data[0:bytes])
    } break;
    default:
        FAIL("exit data has no clause %d", clause);
    }
}

static void update(enum clause clause, void *host, size_t bytes) {
    char *data = host;
    if (clause == TO) {
#pragma omp target update to(data[0:bytes])
    } else {
#pragma omp target update from(data[0:bytes])
    }
}

/* GCC 12 has no `present` modifier. */
#ifdef __clang__
#define PRESENT_CASE(CONSTRUCT)                                                                    \
    case PRESENT:                                                                                  \
        CONSTRUCT(present, alloc) break;
#else
#define PRESENT_CASE(CONSTRUCT)
#endif

/* Runs CONSTRUCT(modifier, type) with the OpenMP spelling of the clause. */
#define WITH_CLAUSE(clause, CONSTRUCT)                                                             \
    switch (clause) {                                                                              \
        PRESENT_CASE(CONSTRUCT)                                                                    \
    case ALLOC:                                                                                    \
        CONSTRUCT(alloc) break;                                                                    \
    case TO:                                                                                       \
        CONSTRUCT(to) break;                                                                       \
    case FROM:                                                                                     \
        CONSTRUCT(from) break;                                                                     \
    case TOFROM:                                                                                   \
        CONSTRUCT(tofrom) break;                                                                   \
    case ALWAYS_TOFROM:                                                                            \
        CONSTRUCT(always, tofrom) break;                                                           \
    default:                                                                                       \
        FAIL("a construct has no clause %d", clause);                                              \
    }

static void region(enum clause clause, void *host, size_t bytes, void (*body)(void *context),
                   void *context) {
    char *data = host;
#define REGION(...) PRAGMA(omp target data map(__VA_ARGS__: data[0:bytes])) body(context);
    WITH_CLAUSE(clause, REGION)
}

static void add(enum clause clause, double *values, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#define KERNEL(...)                                                                                \
    PRAGMA(omp target map(__VA_ARGS__: values[0:count])) ADD_TO_EACH(values, count, amount)
    WITH_CLAUSE(clause, KERNEL)
}

static void add_unnamed(double *values, size_t first, size_t last, double amount) {
#pragma omp target
    for (size_t i = first; i <= last; i++) {
        values[i] += amount;
    }
}

static void add_on_device(double *device, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#pragma omp target is_device_ptr(device)
    ADD_TO_EACH(device, count, amount)
}

static void enter_section(double *values, size_t first, size_t count) {
#pragma omp target enter data map(to: values[first:count])
}

static void enter_member(struct holder *holder, size_t bytes) {
#pragma omp target enter data map(to: holder->values[0:bytes / sizeof(double)])
}

static void exit_member(struct holder *holder, size_t bytes) {
#pragma omp target exit data map(from: holder->values[0:bytes / sizeof(double)])
}

static void add_to_member(struct holder *holder, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#ifdef __clang__
#pragma omp target map(holder[0:1], holder->values[0:count])
#else
    /* With both in one clause, GCC 12 gives the kernel the member's address for the struct's. */
#pragma omp target data map(holder[0:1])
#pragma omp target map(holder->values[0:count])
#endif
    ADD_TO_EACH(holder->values, count, amount)
}

static void add_through(struct holder *holder, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#pragma omp target map(alloc: holder[0:1])
    ADD_TO_EACH(holder->values, count, amount)
}

static void add_async(double *values, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#pragma omp target map(alloc: values[0:count]) nowait depend(inout: values[0])
    ADD_TO_EACH(values, count, amount)
}

static void round_trip_async(double *values, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#pragma omp target enter data map(to: values[0:count]) nowait depend(inout: values[0])
    add_async(values, bytes, amount);
#pragma omp target exit data map(from: values[0:count]) nowait depend(inout: values[0])
}

static void wait_for_all(void) {
#pragma omp taskwait
}

static void enter_if(bool condition, void *host, size_t bytes) {
    char *data = host;
#pragma omp target enter data map(to: data[0:bytes]) if(condition)
}

static void exit_if(bool condition, void *host, size_t bytes) {
    char *data = host;
#pragma omp target exit data map(from: data[0:bytes]) if(condition)
}

static void add_if(bool condition, double *values, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#pragma omp target map(values[0:count]) if(condition)
    ADD_TO_EACH(values, count, amount)
}

static bool is_present(void *host) {
    return omp_target_is_present(host, omp_get_default_device());
}

static void *device_address(void *host) {
    char *data = host;
    void *device = NULL;
#pragma omp target data use_device_ptr(data)
    device = data;
    return device;
}

static void read_device(void *destination, void *device, size_t bytes) {
    int host = omp_get_initial_device();
    CHECK(omp_target_memcpy(destination, device, bytes, 0, 0, host, omp_get_default_device()) == 0);
}

#ifdef __clang__
const struct model llvm_openmp = {
    .name = "llvm_openmp",
    .has_present = true,
    .detaches_on_exit = __clang_major__ < 22,
#else
const struct model gcc_openmp = {
    .name = "gcc_openmp",
    .has_structured_regions = true,
    .restores_pointers = true,
    .detaches_on_exit = true,
#endif
    .has_always = true,
    .enter = enter,
    .exit = leave,
    .update = update,
    .region = region,
    .add = add,
    .add_unnamed = add_unnamed,
    .add_on_device = add_on_device,
    .enter_section = enter_section,
    .enter_member = enter_member,
    .exit_member = exit_member,
    .add_to_member = add_to_member,
    .add_through = add_through,
    .round_trip_async = round_trip_async,
    .add_async = add_async,
    .wait = wait_for_all,
    .enter_if = enter_if,
    .exit_if = exit_if,
    .add_if = add_if,
    .is_present = is_present,
    .device_address = device_address,
    .read_device = read_device,
    .device_count = omp_get_num_devices,
    .set_device = omp_set_default_device,
};
