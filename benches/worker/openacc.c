/* GCC's side. */
#include "omp_routines.h"

#include <openacc.h>

/* GCC does not count a data directive as a use. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void start(void) {
    /* libgomp aborts if OpenMP routines start the device before OpenACC does. */
    static char byte;
    acc_is_present(&byte, 1);
}

static bool map_data(void *host, void *device, size_t bytes) {
    acc_map_data(host, device, bytes);
    return true;
}

static bool unmap_data(void *host) {
    acc_unmap_data(host);
    return true;
}

static void create(double *data, size_t count) {
#pragma acc enter data create(data[0:count])
}

static void destroy(double *data, size_t count) {
#pragma acc exit data delete(data[0:count])
}

static void update_device(double *data, size_t count) {
#pragma acc update device(data[0:count])
}

static void update_host(double *data, size_t count) {
#pragma acc update self(data[0:count])
}

static void write_ramp(double *data, size_t count, double first) {
#pragma acc parallel loop present(data[0:count])
    for (size_t i = 0; i < count; i++) {
        data[i] = first + i;
    }
}

static bool holds_ramp(double *data, size_t count, double first) {
    int wrong = 0;
#pragma acc parallel loop present(data[0:count]) reduction(| : wrong)
    for (size_t i = 0; i < count; i++) {
        wrong |= data[i] != first + i;
    }
    return !wrong;
}

static void add_one(double *data, size_t count) {
#pragma acc parallel loop present(data[0:count])
    for (size_t i = 0; i < count; i++) {
        data[i] += 1;
    }
}

static void eight_arrays(double (*arrays)[SMALL]) {
    double *a = arrays[0], *b = arrays[1], *c = arrays[2], *d = arrays[3];
    double *e = arrays[4], *f = arrays[5], *g = arrays[6], *h = arrays[7];
#pragma acc parallel loop num_gangs(1) present(a[0:SMALL], b[0:SMALL], c[0:SMALL], d[0:SMALL]) \
    present(e[0:SMALL], f[0:SMALL], g[0:SMALL], h[0:SMALL])
    for (int i = 0; i < SMALL; i++) {
        a[i] += 1 + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i];
    }
}

static void four_scalars(double *a) {
    double x = 3, y = 2;
    int j = 4, k = 1;
#pragma acc parallel loop num_gangs(1) present(a[0:SMALL]) firstprivate(x, y, j, k)
    for (int i = 0; i < SMALL; i++) {
        a[i] += x * y - j - k;
    }
}

static double reduction(double *a) {
    double sum = 0;
#pragma acc parallel loop num_gangs(1) present(a[0:SMALL]) reduction(+ : sum)
    for (int i = 0; i < SMALL; i++) {
        a[i] += 1;
        sum += a[i];
    }
    return sum;
}

const struct subject openacc = {
    .name = "openacc",
    .steps = &openacc_steps,
    .start = start,
    .allocate = allocate,
    .release = release,
    .associate = associate,
    .disassociate = disassociate,
    .device_address = acc_deviceptr,
    .read = read_back,
    .upload_block = upload_block,
    .create = create,
    .destroy = destroy,
    .update_device = update_device,
    .update_host = update_host,
    .write_ramp = write_ramp,
    .holds_ramp = holds_ramp,
    .add_one = add_one,
    .eight_arrays = eight_arrays,
    .four_scalars = four_scalars,
    .reduction = reduction,
};

const struct subject openacc_map_data = {
    .name = "openacc-map-data",
    .allocate = acc_malloc,
    .release = acc_free,
    .associate = map_data,
    .disassociate = unmap_data,
    .device_address = acc_deviceptr,
    .host_address = acc_hostptr,
};
