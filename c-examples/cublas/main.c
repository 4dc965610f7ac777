/* An OpenACC kernel, cuBLAS and an OpenMP kernel, on arrays that OpenACC owns. The host queues all
 * three before it waits for any. */
#include <stdio.h>
#include <string.h>

#include "blas.h"
#include "example.h"
#include "rectify.h"

enum { N = 384, COUNT = N * N, ACC_QUEUE = 1 };

static double a[COUNT], b[COUNT], c[COUNT], reference[COUNT];

static void serial_result(void) {
    static double doubled[COUNT];
    for (long i = 0; i < COUNT; i++) {
        doubled[i] = 2 * a[i];
    }
    multiply_on_host(&(struct product){N, doubled, b, reference});
    for (long i = 0; i < COUNT; i++) {
        reference[i] = fmax(reference[i], 0);
    }
}

static void queue_all_three(struct blas *blas, copresent_queue queue, struct product *product) {
#pragma acc parallel loop present(a) async(ACC_QUEUE)
    for (long i = 0; i < COUNT; i++) {
        a[i] *= 2;
    }

#pragma acc host_data use_device(a, b, c)
    *product = (struct product){N, a, b, c};
    blas_multiply(blas, product);

    copresent_event multiplied;
    REQUIRE(copresent_event_record(queue, &multiplied));
    rectify_after(multiplied, c, COUNT);
    REQUIRE(copresent_event_destroy(multiplied));
}

int main(int argc, char **argv) {
    bool hold = argc == 2 && strcmp(argv[1], "--hold") == 0;
    if (argc > 1 && !hold) {
        errx(EXIT_FAILURE, "usage: gemm [--hold]");
    }
    uint64_t seed = 1;
    for (long i = 0; i < COUNT; i++) {
        a[i] = uniform(&seed, -1, 1);
        b[i] = uniform(&seed, -1, 1);
    }
    serial_result();

#pragma acc data copyin(a, b) copyout(c)
    {
        copresent_queue queue;
        REQUIRE(copresent_queue_from_acc(ACC_QUEUE, &queue));
        struct blas *blas = blas_open(queue);

        /* --hold stops the queue until all three are submitted, so a host wait would hang. */
        copresent_event submitted;
        REQUIRE(copresent_event_create(&submitted));
        if (hold) {
            REQUIRE(copresent_queue_wait_event(queue, submitted));
        }
        struct product product;
        queue_all_three(blas, queue, &product);
        REQUIRE(copresent_event_signal(submitted, COPRESENT_OK));

        wait_for_openmp();
        REQUIRE(copresent_queue_synchronize(queue));
        blas_close(blas);
        REQUIRE(copresent_event_destroy(submitted));
        REQUIRE(copresent_queue_destroy(queue));
    }

    require_agreement("c", c, reference, COUNT);
    printf("max(2 a b, 0) matches the serial code\n");
    return EXIT_SUCCESS;
}
