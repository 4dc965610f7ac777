/* A matrix product on a queue: cuBLAS on a GPU, and a plain loop on the CPU device. */
#ifndef BLAS_H
#define BLAS_H

#include <copresent.h>

/* c = a b, for n by n matrices stored by column. */
struct product {
    int n;
    const double *a;
    const double *b;
    double *c;
};

void multiply_on_host(const struct product *product);

struct blas *blas_open(copresent_queue queue);

/* Queues the product and returns. The addresses are the device's, and `product` must outlive the
 * work. */
void blas_multiply(struct blas *blas, struct product *product);

void blas_close(struct blas *blas);

#endif
