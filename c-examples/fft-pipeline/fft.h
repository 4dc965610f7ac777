/* An FFT library that works in queue order: cuFFT on a GPU, FFTW on the CPU device. */
#ifndef FFT_H
#define FFT_H

#include <copresent.h>

struct fft;

/* Plans forward transforms, in place, of the columns of a device buffer of complex doubles. */
struct fft *fft_create(void *buffer, int rows, int columns, copresent_queue queue);

/* Returns without waiting for the result. */
void fft_enqueue(struct fft *fft);

void fft_destroy(struct fft *fft);

#endif
