#ifndef KERNELS_SUPPORT_H
#define KERNELS_SUPPORT_H

#include "check_status.h"
#include "load_kernel.h"
#include "models/cases.h"

#define KERNEL(name)                                                                               \
    ({                                                                                             \
        copresent_kernel kernel_;                                                                  \
        CHECK_OK(LOAD_KERNEL(test_kernels, name, &kernel_));                                       \
        kernel_;                                                                                   \
    })

/* One loop from zero, and then the arguments. */
#define LAUNCH(kernel, schedule, count, queue, ...)                                                \
    copresent_launch(kernel, schedule, 1, &(copresent_loop){0, count},                             \
                     COUNT_OF(((copresent_argument[]){__VA_ARGS__})),                              \
                     (copresent_argument[]){__VA_ARGS__}, queue)

#define ADD_AMOUNT(kernel, schedule, values, count, amount, queue)                                 \
    LAUNCH(kernel, schedule, count, queue, COPRESENT_WRITES(values, (count) * sizeof(double)),     \
           COPRESENT_DOUBLE(amount))

static inline void enter(const void *host, size_t bytes) {
    CHECK_OK(copresent_enter(host, bytes, COPRESENT_TO_DEVICE));
}

static inline void bring_back(void *host, size_t bytes) {
    CHECK_OK(copresent_exit(host, bytes, COPRESENT_TO_HOST));
}

static inline copresent_queue new_queue(void) {
    copresent_queue queue;
    CHECK_OK(copresent_queue_create(&queue));
    return queue;
}

#endif
