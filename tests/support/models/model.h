/* The directives of three programming models behind one interface, so that a test can draw each
 * step from any of them. openacc.c is for gcc; openmp.c is compiled by gcc and again by clang.
 *
 * A range is a host address and a size in bytes. Kernels treat it as an array of doubles.
 */
#ifndef COPRESENT_TESTS_MODEL_H
#define COPRESENT_TESTS_MODEL_H

#include <stdbool.h>
#include <stddef.h>

#include "../check.h"

/* What a directive does with its range. Each is a set of the first few. */
enum clause {
    ALLOC = 0,
    TO = 1,
    FROM = 2,
    ALWAYS = 4,
    PRESENT = 8,
    DELETE = 16,

    RELEASE = ALLOC,
    TOFROM = TO | FROM,
    ALWAYS_TO = ALWAYS | TO,
    ALWAYS_FROM = ALWAYS | FROM,
    ALWAYS_TOFROM = ALWAYS | TOFROM,
    DELETE_FROM = DELETE | FROM,
};

/* A struct with a pointer member between two others. */
struct holder {
    double before;
    double *values;
    double after;
};

struct model {
    const char *name;
    bool has_always;
    bool has_present;
    /* OpenACC's `copyout` with `finalize`. */
    bool has_delete_from;
    /* LLVM compiles `target data` to the calls of `enter data` and `exit data`. */
    bool has_structured_regions;
    /* After GCC's last detach a device pointer has the host's value again; LLVM leaves it. */
    bool restores_pointers;
    /* clang 22 leaves the pointer out of the map list of `exit data`. */
    bool detaches_on_exit;

    /* ALLOC, TO or ALWAYS_TO. */
    void (*enter)(enum clause clause, void *host, size_t bytes);
    /* RELEASE, FROM, ALWAYS_FROM, DELETE or DELETE_FROM. */
    void (*exit)(enum clause clause, void *host, size_t bytes);
    /* TO or FROM. Does nothing to absent data. */
    void (*update)(enum clause clause, void *host, size_t bytes);
    /* These two take ALLOC, TO, FROM, TOFROM, ALWAYS_TOFROM or PRESENT. */
    void (*region)(enum clause clause, void *host, size_t bytes, void (*body)(void *context),
                   void *context);
    void (*add)(enum clause clause, double *values, size_t bytes, double amount);

    /* A kernel that gives no extent, on elements `first` to `last` of `values`. */
    void (*add_unnamed)(double *values, size_t first, size_t last, double amount);
    /* A kernel on memory that the caller names by its device address. */
    void (*add_on_device)(double *device, size_t bytes, double amount);
    /* Enters values[first:count], so that the directive's base lies below its section. */
    void (*enter_section)(double *values, size_t first, size_t count);

    /* These name `holder->values[0:count]`, which also attaches or detaches the pointer. */
    void (*enter_member)(struct holder *holder, size_t bytes);
    void (*exit_member)(struct holder *holder, size_t bytes);
    void (*add_to_member)(struct holder *holder, size_t bytes, double amount);
    /* A kernel that names the holder alone, and follows the pointer in its device copy. */
    void (*add_through)(struct holder *holder, size_t bytes, double amount);

    /* Queued or deferred: enters, adds and leaves with a copy. `wait` completes it. */
    void (*round_trip_async)(double *values, size_t bytes, double amount);
    void (*add_async)(double *values, size_t bytes, double amount);
    void (*wait)(void);

    /* TO, FROM and TOFROM, with an `if` clause. */
    void (*enter_if)(bool condition, void *host, size_t bytes);
    void (*exit_if)(bool condition, void *host, size_t bytes);
    void (*add_if)(bool condition, double *values, size_t bytes, double amount);

    bool (*is_present)(void *host);
    /* Through `host_data` or `use_device_ptr`. */
    void *(*device_address)(void *host);
    void (*read_device)(void *destination, void *device, size_t bytes);
    int (*device_count)(void);
    void (*set_device)(int device);
};

extern const struct model openacc;
extern const struct model gcc_openmp;
extern const struct model llvm_openmp;

enum { MODEL_COUNT = 3 };
static const struct model *const models[MODEL_COUNT] = {&openacc, &gcc_openmp, &llvm_openmp};

static inline const struct model *model_named(const char *name) {
    for (int index = 0; index < MODEL_COUNT; index++) {
        if (strcmp(models[index]->name, name) == 0) {
            return models[index];
        }
    }
    FAIL("there is no model named %s", name);
}

static inline bool model_has(const struct model *model, enum clause clause) {
    return (model->has_always || !(clause & ALWAYS)) && (model->has_present || clause != PRESENT) &&
           (model->has_delete_from || clause != DELETE_FROM);
}

/* For the two implementations: a directive, and a loop, that can stand in a macro. */
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define ADD_TO_EACH(values, count, amount)                                                         \
    for (size_t i = 0; i < (count); i++) {                                                         \
        (values)[i] += (amount);                                                                   \
    }

#endif
