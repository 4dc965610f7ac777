/* cuBLAS is loaded at run time, so that this builds without a CUDA toolkit. */
#include "blas.h"

#include <dlfcn.h>

#include "example.h"

enum { NO_TRANSPOSE = 0, EXIT_SKIPPED = 77 };

struct blas {
    copresent_queue queue;
    void *library; /* Null on the CPU device. */
    void *handle;
};

void multiply_on_host(const struct product *product) {
    const long n = product->n;
    for (long column = 0; column < n; column++) {
        double *c = &product->c[column * n];
        for (long row = 0; row < n; row++) {
            c[row] = 0;
        }
        for (long k = 0; k < n; k++) {
            for (long row = 0; row < n; row++) {
                c[row] += product->a[k * n + row] * product->b[column * n + k];
            }
        }
    }
}

static int multiply_in_queue(void *product) {
    multiply_on_host(product);
    return 0;
}

static void *load_cublas(void) {
    static const char *const names[] = {
        "libcublas.so.13",
        "libcublas.so.12",
        "/usr/local/cuda/lib64/libcublas.so",
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *library = dlopen(names[i], RTLD_NOW);
        if (library != NULL) {
            return library;
        }
    }
    errx(EXIT_SKIPPED, "skipped: cuBLAS 12 or 13 is not on the library path");
}

static void *find(const struct blas *blas, const char *name) {
    void *function = dlsym(blas->library, name);
    if (function == NULL) {
        errx(EXIT_FAILURE, "%s", dlerror());
    }
    return function;
}

static void require_success(int status, const char *action) {
    if (status != 0) {
        errx(EXIT_FAILURE, "cuBLAS could not %s: status %d", action, status);
    }
}

struct blas *blas_open(copresent_queue queue) {
    struct blas *blas = allocate(1, sizeof *blas);
    blas->queue = queue;

    int device;
    copresent_device_info info = {.struct_size = sizeof info};
    REQUIRE(copresent_get_device(&device));
    REQUIRE(copresent_describe_device(device, &info));
    if (info.kind == COPRESENT_DEVICE_CUDA) {
        void *stream;
        REQUIRE(copresent_queue_stream(queue, &stream));
        blas->library = load_cublas();
        int (*create)(void **handle) = find(blas, "cublasCreate_v2");
        int (*set_stream)(void *handle, void *stream) = find(blas, "cublasSetStream_v2");
        require_success(create(&blas->handle), "start");
        require_success(set_stream(blas->handle, stream), "use the queue's stream");
    }
    return blas;
}

void blas_multiply(struct blas *blas, struct product *product) {
    if (blas->library == NULL) {
        REQUIRE(copresent_queue_call(blas->queue, multiply_in_queue, product));
        return;
    }
    int (*dgemm)(void *handle, int transpose_a, int transpose_b, int m, int n, int k,
                 const double *alpha, const double *a, int lda, const double *b, int ldb,
                 const double *beta, double *c, int ldc) = find(blas, "cublasDgemm_v2");
    const int n = product->n;
    const double one = 1, zero = 0;
    require_success(dgemm(blas->handle, NO_TRANSPOSE, NO_TRANSPOSE, n, n, n, &one, product->a, n,
                          product->b, n, &zero, product->c, n),
                    "multiply");
}

void blas_close(struct blas *blas) {
    if (blas->library != NULL) {
        int (*destroy)(void *handle) = find(blas, "cublasDestroy_v2");
        require_success(destroy(blas->handle), "stop");
    }
    free(blas);
}
