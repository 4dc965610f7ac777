/* LLVM's side. The small kernels are serial: the cheaper the launch, the more an overhead shows. */
#include "omp_routines.h"

static void *device_address(void *host) {
    return omp_get_mapped_ptr(host, DEVICE);
}

static void create(double *data, size_t count) {
#pragma omp target enter data map(alloc : data[0:count])
}

static void destroy(double *data, size_t count) {
#pragma omp target exit data map(release : data[0:count])
}

static void update_device(double *data, size_t count) {
#pragma omp target update to(data[0:count])
}

static void update_host(double *data, size_t count) {
#pragma omp target update from(data[0:count])
}

static void write_ramp(double *data, size_t count, double first) {
#pragma omp target teams distribute parallel for map(tofrom : data[0:count])
    for (size_t i = 0; i < count; i++) {
        data[i] = first + i;
    }
}

static bool holds_ramp(double *data, size_t count, double first) {
    int wrong = 0;
#pragma omp target teams distribute parallel for map(alloc : data[0:count]) map(tofrom : wrong)
    for (size_t i = 0; i < count; i++) {
        if (data[i] != first + i) {
#pragma omp atomic write
            wrong = 1;
        }
    }
    return !wrong;
}

static void add_one(double *data, size_t count) {
#pragma omp target teams distribute parallel for map(tofrom : data[0:count])
    for (size_t i = 0; i < count; i++) {
        data[i] += 1;
    }
}

static void eight_arrays(double (*arrays)[SMALL]) {
    double *a = arrays[0], *b = arrays[1], *c = arrays[2], *d = arrays[3];
    double *e = arrays[4], *f = arrays[5], *g = arrays[6], *h = arrays[7];
#pragma omp target map(tofrom : a[0:SMALL]) map(to : b[0:SMALL], c[0:SMALL], d[0:SMALL]) \
    map(to : e[0:SMALL], f[0:SMALL], g[0:SMALL], h[0:SMALL])
    for (int i = 0; i < SMALL; i++) {
        a[i] += 1 + b[i] + c[i] + d[i] + e[i] + f[i] + g[i] + h[i];
    }
}

static void four_scalars(double *a) {
    double x = 3, y = 2;
    int j = 4, k = 1;
#pragma omp target map(tofrom : a[0:SMALL]) firstprivate(x, y, j, k)
    for (int i = 0; i < SMALL; i++) {
        a[i] += x * y - j - k;
    }
}

static double reduction(double *a) {
    double sum = 0;
#pragma omp target map(tofrom : a[0:SMALL], sum)
    for (int i = 0; i < SMALL; i++) {
        a[i] += 1;
        sum += a[i];
    }
    return sum;
}

const struct subject openmp = {
    .name = "openmp",
    .steps = &openmp_steps,
    .allocate = allocate,
    .release = release,
    .associate = associate,
    .disassociate = disassociate,
    .device_address = device_address,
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
