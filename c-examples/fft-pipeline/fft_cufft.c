/* cuFFT is loaded at run time, so the example builds on a machine that lacks it. */
#include "fft.h"
#include "require.h"

#include <dlfcn.h>

enum { CUFFT_Z2Z = 0x69, CUFFT_FORWARD = -1, EXIT_SKIPPED = 77 };

static struct {
    int (*plan_many)(int *plan, int rank, int *sizes, int *in_shape, int in_stride, int in_distance,
                     int *out_shape, int out_stride, int out_distance, int type, int count);
    int (*set_stream)(int plan, void *stream);
    int (*execute)(int plan, void *in, void *out, int direction);
    int (*destroy)(int plan);
} cufft;

struct fft {
    int plan;
    void *buffer;
};

static void load_cufft(void) {
    void *library = dlopen("libcufft.so.12", RTLD_NOW); /* CUDA 13 */
    if (!library) {
        library = dlopen("libcufft.so.11", RTLD_NOW); /* CUDA 12 */
    }
    if (!library) {
        fprintf(stderr, "skipped: cuFFT is not on the library path: %s\n", dlerror());
        exit(EXIT_SKIPPED);
    }
    cufft.plan_many = dlsym(library, "cufftPlanMany");
    cufft.set_stream = dlsym(library, "cufftSetStream");
    cufft.execute = dlsym(library, "cufftExecZ2Z");
    cufft.destroy = dlsym(library, "cufftDestroy");
}

static void require_cufft(int result) {
    if (result != 0) {
        fprintf(stderr, "cuFFT failed with error %d\n", result);
        exit(EXIT_FAILURE);
    }
}

struct fft *fft_create(void *buffer, int rows, int columns, copresent_queue queue) {
    if (!cufft.plan_many) {
        load_cufft();
    }
    struct fft *fft = malloc(sizeof *fft);
    fft->buffer = buffer;
    require_cufft(cufft.plan_many(&fft->plan, 1, &rows, &rows, columns, 1, &rows, columns, 1,
                                  CUFFT_Z2Z, columns));
    void *stream;
    require(copresent_queue_stream(queue, &stream));
    require_cufft(cufft.set_stream(fft->plan, stream));
    return fft;
}

void fft_enqueue(struct fft *fft) {
    require_cufft(cufft.execute(fft->plan, fft->buffer, fft->buffer, CUFFT_FORWARD));
}

void fft_destroy(struct fft *fft) {
    require_cufft(cufft.destroy(fft->plan));
    free(fft);
}
