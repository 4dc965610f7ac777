/* The OpenACC directives behind `struct model`. */
#include <openacc.h>

#include "model.h"

static void enter(enum clause clause, void *host, size_t bytes) {
    char *data = host;
    switch (clause) {
    case ALLOC: {
#pragma acc enter data create(data[0:bytes])
    } break;
    case TO: {
#pragma acc enter data copyin(data[0:bytes])
    } break;
    default:
        FAIL("enter data has no clause %d", clause);
    }
}

static void leave(enum clause clause, void *host, size_t bytes) {
    char *data = host;
    switch (clause) {
    case RELEASE: {
#pragma acc exit data delete(data[0:bytes])
    } break;
    case FROM: {
#pragma acc exit data copyout(data[0:bytes])
    } break;
    case DELETE: {
#pragma acc exit data delete(data[0:bytes]) finalize
    } break;
    case DELETE_FROM: {
#pragma acc exit data copyout(data[0:bytes]) finalize
    } break;
    default:
        FAIL("exit data has no clause %d", clause);
    }
}

static void update(enum clause clause, void *host, size_t bytes) {
    char *data = host;
    if (clause == TO) {
#pragma acc update device(data[0:bytes]) if_present
    } else {
#pragma acc update self(data[0:bytes]) if_present
    }
}

/* Runs CONSTRUCT(name) with the OpenACC name of the clause. */
#define WITH_CLAUSE(clause, CONSTRUCT)                                                             \
    switch (clause) {                                                                              \
    case ALLOC:                                                                                    \
        CONSTRUCT(create) break;                                                                   \
    case TO:                                                                                       \
        CONSTRUCT(copyin) break;                                                                   \
    case FROM:                                                                                     \
        CONSTRUCT(copyout) break;                                                                  \
    case TOFROM:                                                                                   \
        CONSTRUCT(copy) break;                                                                     \
    case PRESENT:                                                                                  \
        CONSTRUCT(present) break;                                                                  \
    default:                                                                                       \
        FAIL("a construct has no clause %d", clause);                                              \
    }

static void region(enum clause clause, void *host, size_t bytes, void (*body)(void *context),
                   void *context) {
    char *data = host;
#define REGION(name) PRAGMA(acc data name(data[0:bytes])) body(context);
    WITH_CLAUSE(clause, REGION)
}

static void add(enum clause clause, double *values, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#define KERNEL(name)                                                                               \
    PRAGMA(acc parallel loop name(values[0:count])) ADD_TO_EACH(values, count, amount)
    WITH_CLAUSE(clause, KERNEL)
}

/* GCC leaves a pointer with no clause untranslated. An empty section is what OpenMP implies. */
static void add_unnamed(double *values, size_t first, size_t last, double amount) {
#pragma acc parallel loop copy(values[0:0])
    for (size_t i = first; i <= last; i++) {
        values[i] += amount;
    }
}

static void add_on_device(double *device, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#pragma acc parallel loop deviceptr(device)
    ADD_TO_EACH(device, count, amount)
}

static void enter_section(double *values, size_t first, size_t count) {
#pragma acc enter data copyin(values[first:count])
}

static void enter_member(struct holder *holder, size_t bytes) {
#pragma acc enter data copyin(holder->values[0:bytes / sizeof(double)])
}

static void exit_member(struct holder *holder, size_t bytes) {
#pragma acc exit data copyout(holder->values[0:bytes / sizeof(double)])
}

static void add_to_member(struct holder *holder, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#pragma acc data copy(holder[0:1])
#pragma acc parallel loop copy(holder->values[0:count])
    ADD_TO_EACH(holder->values, count, amount)
}

static void add_through(struct holder *holder, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#pragma acc parallel loop present(holder[0:1])
    ADD_TO_EACH(holder->values, count, amount)
}

static void add_async(double *values, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#pragma acc parallel loop present(values[0:count]) async(1)
    ADD_TO_EACH(values, count, amount)
}

static void round_trip_async(double *values, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#pragma acc enter data copyin(values[0:count]) async(1)
    add_async(values, bytes, amount);
#pragma acc exit data copyout(values[0:count]) async(1)
}

static void wait_for_all(void) {
#pragma acc wait
}

static void enter_if(bool condition, void *host, size_t bytes) {
    char *data = host;
#pragma acc enter data copyin(data[0:bytes]) if(condition)
}

static void exit_if(bool condition, void *host, size_t bytes) {
    char *data = host;
#pragma acc exit data copyout(data[0:bytes]) if(condition)
}

static void add_if(bool condition, double *values, size_t bytes, double amount) {
    size_t count = bytes / sizeof(double);
#pragma acc parallel loop copy(values[0:count]) if(condition)
    ADD_TO_EACH(values, count, amount)
}

static bool is_present(void *host) {
    return acc_is_present(host, 1);
}

static void *device_address(void *host) {
    char *data = host;
    void *device = NULL;
#pragma acc host_data use_device(data)
    device = data;
    return device;
}

static int device_count(void) {
    return acc_get_num_devices(acc_get_device_type());
}

static void set_device(int device) {
    acc_set_device_num(device, acc_get_device_type());
}

const struct model openacc = {
    .name = "openacc",
    .has_present = true,
    .has_delete_from = true,
    .has_structured_regions = true,
    .restores_pointers = true,
    .detaches_on_exit = true,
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
    .read_device = acc_memcpy_from_device,
    .device_count = device_count,
    .set_device = set_device,
};
