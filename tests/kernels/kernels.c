/* The tests' kernels, for a GPU or the CPU device. */
#include <copresent_kernel.h>

#include "calls.h"

COPRESENT_KERNEL(add_amount, double *values, double amount) {
    COPRESENT_FOR(i, 0) {
        values[i] += amount;
    }
}

COPRESENT_KERNEL(accumulate, double *sums, const double *values) {
    COPRESENT_FOR(i, 0) {
        sums[i] += values[i];
    }
}

COPRESENT_KERNEL(accumulate_after_gate, double *sums, const double *values, volatile int *gate) {
    while (*gate == 0) {
    }
    COPRESENT_FOR(i, 0) {
        sums[i] += values[i];
    }
}

/* `visits` is a cube whose middle is the index 0. */
COPRESENT_KERNEL(count_visits, int *visits, int side) {
    COPRESENT_FOR(i, 0) COPRESENT_FOR(j, 1) COPRESENT_FOR(k, 2) {
        int64_t cell = ((i + side / 2) * side + j + side / 2) * side + k + side / 2;
#ifdef __CUDACC__
        atomicAdd(&visits[cell], 1);
#else
        __atomic_fetch_add(&visits[cell], 1, __ATOMIC_RELAXED);
#endif
    }
}

/* More of each kind than either processor has registers for. */
COPRESENT_KERNEL(keep_numbers, double *kept, int a, float b, int64_t c, double d, int e, float f,
                 int64_t g, double h, int i, float j, int64_t k, double l, int m, float n,
                 int64_t o, double p, int q, float r, int64_t s, double t) {
    double all[] = {(double)a, b, (double)c, d, (double)e, f, (double)g, h, (double)i, j,
                    (double)k, l, (double)m, n, (double)o, p, (double)q, r, (double)s, t};
    COPRESENT_FOR(x, 0) {
        kept[x] = all[x];
    }
}

COPRESENT_KERNEL(call_each, copresent_host_function function, struct request *requests,
                 unsigned char *data) {
    COPRESENT_FOR(i, 0) {
        MAKE_CALL(function, requests[i], data);
    }
}

#ifdef __NVPTX__
COPRESENT_KERNEL(die_among_calls, copresent_host_function function, int *nowhere) {
    COPRESENT_FOR(i, 0) {
        copresent_call_host(function, &i, sizeof i, NULL, 0, NULL);
        if (i == 1000) {
            *nowhere = 1;
        }
    }
}

struct line {
    double slope, offset;
};

extern __attribute__((address_space(3))) double shared[];

/* As in CUDA, with no nest: each block reverses its part. */
__attribute__((nvptx_kernel)) void reverse_blocks(double *values, struct line line) {
    int own = __nvvm_read_ptx_sreg_tid_x(), count = __nvvm_read_ptx_sreg_ntid_x();
    values += __nvvm_read_ptx_sreg_ctaid_x() * count;
    shared[8000 + own] = values[own];
    __syncthreads();
    values[own] = line.slope * shared[8000 + count - 1 - own] + line.offset;
}
#endif
