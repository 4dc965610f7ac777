#include "fft.h"
#include "require.h"

#include <fftw3.h>

struct fft {
    fftw_plan plan;
    copresent_queue queue;
};

struct fft *fft_create(void *buffer, int rows, int columns, copresent_queue queue) {
    struct fft *fft = malloc(sizeof *fft);
    fft->queue = queue;
    fft->plan = fftw_plan_many_dft(1, &rows, columns, buffer, NULL, columns, 1, buffer, NULL,
                                   columns, 1, FFTW_FORWARD, FFTW_ESTIMATE);
    return fft;
}

static int execute(void *plan) {
    fftw_execute(plan);
    return 0;
}

void fft_enqueue(struct fft *fft) {
    require(copresent_queue_call(fft->queue, execute, fft->plan));
}

void fft_destroy(struct fft *fft) {
    fftw_destroy_plan(fft->plan);
    free(fft);
}
