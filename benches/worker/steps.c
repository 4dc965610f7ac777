/* Compiled once for each model. */
#include "steps.h"
#include "directives.h"

#include <stdlib.h>
#include <string.h>

static void enter(double *data, int count) {
    ENTER(data[:count])
}

static void leave(double *data, int count) {
    LEAVE(data[:count])
}

static double *new_array(int count) {
    double *data = malloc(count * sizeof *data);
    /* Unlike calloc, this gives it pages of its own. */
    explicit_bzero(data, count * sizeof *data);
    enter(data, count);
    return data;
}

static void drop_array(double *data, int count) {
    leave(data, count);
    free(data);
}

static void add_one(double *data, int count) {
    LOOP(, data[:count])
    for (int i = 0; i < count; i++) {
        data[i] += 1;
    }
}

static void queue_add_one(double *data, int count) {
    QUEUE_LOOP(, data[:count])
    for (int i = 0; i < count; i++) {
        data[i] += 1;
    }
}

static double sum(double *data, int count) {
    double total = 0;
    LOOP(reduction(+ : total), data[:count])
    for (int i = 0; i < count; i++) {
        total += data[i];
    }
    return total;
}

static void upload(double *data, int count) {
    UPLOAD(data[:count])
}

static void download(double *data, int count) {
    DOWNLOAD(data[:count])
}

static void download_eight(double **arrays, int n) {
    double *a = arrays[0], *b = arrays[1], *c = arrays[2], *d = arrays[3];
    double *e = arrays[4], *f = arrays[5], *g = arrays[6], *h = arrays[7];
    DOWNLOAD(a[:n], b[:n], c[:n], d[:n], e[:n], f[:n], g[:n], h[:n])
}

static void queue_upload_two(double *left, double *right, int count) {
    QUEUE_UPLOAD(left[:count], right[:count])
}

static void queue_download_two(double *left, double *right, int count) {
    QUEUE_DOWNLOAD(left[:count], right[:count])
}

static void queue_download(double *data, int count) {
    QUEUE_DOWNLOAD(data[:count])
}

static void wait_for_queue(void) {
    WAIT
}

static double deep_copy(struct cell *mesh, int cells, int sums) {
    double total = 0;
    ENTER(mesh[:cells])
    for (struct cell *cell = mesh; cell < mesh + cells; cell++) {
        ENTER(cell->values[:cell->count])
    }
    if (sums) {
        LOOP(reduction(+ : total), mesh[:cells])
        for (int i = 0; i < cells; i++) {
            total += mesh[i].values[0];
        }
    }
    for (struct cell *cell = mesh; cell < mesh + cells; cell++) {
        LEAVE(cell->values[:cell->count])
    }
    LEAVE(mesh[:cells])
    return total;
}

static void queue_stencil(double *to, double *from, int columns, int rows) {
    int count = columns * rows;
    QUEUE_LOOP(collapse(2), to[:count], from[:count])
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            int west = column ? column - 1 : columns - 1, east = column + 1 < columns ? column + 1 : 0;
            int south = row ? row - 1 : rows - 1, north = row + 1 < rows ? row + 1 : 0;
            to[row * columns + column] =
                1 + 0.25 * (from[row * columns + west] + from[row * columns + east] +
                            from[south * columns + column] + from[north * columns + column]);
        }
    }
}

#ifdef _OPENACC
#define MODEL_STEPS openacc_steps
#else
#define MODEL_STEPS openmp_steps
#endif

const struct steps MODEL_STEPS = {
    .new_array = new_array,
    .drop_array = drop_array,
    .add_one = add_one,
    .sum = sum,
    .upload = upload,
    .download = download,
    .download_eight = download_eight,
    .queue_add_one = queue_add_one,
    .queue_upload_two = queue_upload_two,
    .queue_download_two = queue_download_two,
    .wait = wait_for_queue,
    .enter = enter,
    .leave = leave,
    .queue_download = queue_download,
    .deep_copy = deep_copy,
    .queue_stencil = queue_stencil,
};
