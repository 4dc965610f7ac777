/* The slab is f(z) g(y) h(x), for three irregular signals. Its transform is then the product of
 * their 1D transforms, which are summed here from the definition. */
#include "reference.h"

#include <math.h>

/* A typical point of the transform is n^-1.5, many orders of magnitude larger. */
static const double TOLERANCE = 1e-12;

static double complex signal_at(int axis, int i) {
    return cexp(I * (axis + 1.5) * (i + 1) * (i + 2));
}

static double complex spectrum_at(int axis, int k, int n) {
    double complex sum = 0;
    for (int i = 0; i < n; i++) {
        sum += signal_at(axis, i) * cexp(-2 * M_PI * I * (i * k % n) / n);
    }
    return sum / n;
}

void reference_fill(double complex *slab, int n) {
    double complex signal[3][n];
    for (int i = 0; i < 3 * n; i++) {
        signal[i / n][i % n] = signal_at(i / n, i % n);
    }
    for (int line = 0; line < n * n; line++) {
        double complex factor = signal[0][line / n] * signal[1][line % n];
        for (int x = 0; x < n; x++) {
            *slab++ = factor * signal[2][x];
        }
    }
}

bool reference_matches(const double complex *transform, int n) {
    double complex spectrum[3][n];
    for (int i = 0; i < 3 * n; i++) {
        spectrum[i / n][i % n] = spectrum_at(i / n, i % n, n);
    }
    bool matches = true;
    for (int line = 0; line < n * n; line++) {
        double complex factor = spectrum[0][line / n] * spectrum[1][line % n];
        for (int x = 0; x < n; x++) {
            double complex error = *transform++ - factor * spectrum[2][x];
            matches &= fabs(creal(error)) + fabs(cimag(error)) < TOLERANCE;
        }
    }
    return matches;
}
