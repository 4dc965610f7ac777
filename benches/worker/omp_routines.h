/* OpenMP's device routines, which bind to libgomp under GCC and to libomptarget under clang. */
#ifndef OMP_ROUTINES_H
#define OMP_ROUTINES_H

#include "subject.h"

#include <omp.h>

enum { DEVICE = 0 };

static void *allocate(size_t bytes) {
    return omp_target_alloc(bytes, DEVICE);
}

static void release(void *device) {
    omp_target_free(device, DEVICE);
}

static bool associate(void *host, void *device, size_t bytes) {
    return omp_target_associate_ptr(host, device, bytes, 0, DEVICE) == 0;
}

static bool disassociate(void *host) {
    return omp_target_disassociate_ptr(host, DEVICE) == 0;
}

static bool read_back(void *host, void *device, size_t bytes) {
    return omp_target_memcpy(host, device, bytes, 0, 0, omp_get_initial_device(), DEVICE) == 0;
}

static bool upload_block(void *device, double *cube, size_t edge, size_t width) {
    struct block_shape shape = block_shape(edge, width);
    return omp_target_memcpy_rect(device, cube, sizeof *cube, 3, shape.block, shape.origin,
                                  shape.origin, shape.block, shape.cube, DEVICE,
                                  omp_get_initial_device()) == 0;
}

#endif
