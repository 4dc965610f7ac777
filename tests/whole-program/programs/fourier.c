/* A recursive Fourier transform, in complex numbers. */
#include <complex.h>
#include <math.h>
#include <stdio.h>

static void transform(double complex *out, const double complex *in, int count, int stride) {
    if (count == 1) {
        *out = *in;
        return;
    }
    transform(out, in, count / 2, 2 * stride);
    transform(out + count / 2, in + stride, count / 2, 2 * stride);
    for (int k = 0; k < count / 2; k++) {
        double complex odd = cexp(-2 * M_PI * I * k / count) * out[k + count / 2];
        out[k + count / 2] = out[k] - odd;
        out[k] += odd;
    }
}

int main(void) {
    double complex signal[256], spectrum[256];
    for (int i = 0; i < 256; i++) {
        signal[i] = (i % 9 + I) / (2 + i % 4 * I);
    }
    transform(spectrum, signal, 256, 1);
    for (int k = 0; k < 256; k += 37) {
        printf("%.6f %.6f %.6f\n", cabs(spectrum[k]), carg(spectrum[k]), cimag(csqrt(spectrum[k])));
    }
}
