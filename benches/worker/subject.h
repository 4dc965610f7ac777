/* What the cases measure: a runtime, copresent's C interface, or the CUDA driver. Each subject has
 * only the members that its rows use. */
#ifndef SUBJECT_H
#define SUBJECT_H

#include "steps.h"

#include <stdbool.h>
#include <stddef.h>

/* Small kernels work on ARRAYS arrays of SMALL doubles each. */
enum { ARRAYS = 8, SMALL = 16 };

struct subject {
    const char *name;
    void (*start)(void);
    bool has_no_table;
    const struct steps *steps;

    /* Library routines. Those that return bool say whether they succeeded. */
    void *(*allocate)(size_t bytes);
    void (*release)(void *device);
    bool (*associate)(void *host, void *device, size_t bytes);
    bool (*disassociate)(void *host);
    void *(*device_address)(void *host);
    void *(*host_address)(void *device);
    bool (*read)(void *host, void *device, size_t bytes);
    /* Packs the first `width` doubles of each row of a cube. */
    bool (*upload_block)(void *device, double *cube, size_t edge, size_t width);

    /* Data directives. */
    void (*create)(double *data, size_t count);
    void (*destroy)(double *data, size_t count);
    void (*update_device)(double *data, size_t count);
    void (*update_host)(double *data, size_t count);

    /* Kernels on present data. The ramp is data[i] = first + i. */
    void (*write_ramp)(double *data, size_t count, double first);
    bool (*holds_ramp)(double *data, size_t count, double first);
    void (*add_one)(double *data, size_t count);
    /* These three add one to each element of `a`, the first array, if the others hold zeros. */
    void (*eight_arrays)(double (*arrays)[SMALL]);
    void (*four_scalars)(double *a);
    double (*reduction)(double *a); /* Returns the sum of the results. */
};

extern const struct subject openacc;          /* libgomp, adding with omp_target_associate_ptr. */
extern const struct subject openacc_map_data; /* libgomp, adding with acc_map_data. */
extern const struct subject openmp;           /* libomptarget. */
extern const struct subject library;
extern const struct subject empty_call;
extern const struct subject driver;

/* The arguments of omp_target_memcpy_rect and copresent_copy_rect for upload_block. */
struct block_shape {
    size_t block[3];
    size_t cube[3];
    size_t origin[3];
};

static inline struct block_shape block_shape(size_t edge, size_t width) {
    return (struct block_shape){.block = {edge, edge, width}, .cube = {edge, edge, edge}};
}

#endif
