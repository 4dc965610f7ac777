#include <omp.h>

#include "gate.h"

void defer_kernel(uintptr_t gate, struct holder *holder) {
    double *values = holder->values;
#pragma omp target map(values[0:COUNT]) nowait
    PASS_GATE_AND_SET(gate, values)
}

/* The kernel that writes the array has not even started: it depends on the gated one. */
void defer_kernel_with_depend(uintptr_t gate, struct holder *holder) {
    static char order;
    double *values = holder->values;
#pragma omp target nowait depend(out: order)
    PASS_GATE(gate)
#pragma omp target map(values[0:COUNT]) nowait depend(in: order)
    PASS_GATE_AND_SET(gate, values)
}

void defer_kernel_through(uintptr_t gate, struct holder *holder) {
#pragma omp target map(alloc: holder[0:1]) nowait
    PASS_GATE_AND_SET(gate, holder->values)
}

void lend_to_llvm(void *host, size_t bytes) {
    void *device = openacc.device_address(host);
    CHECK_EQUAL(omp_target_associate_ptr(host, device, bytes, 0, omp_get_default_device()), 0);
}

void withdraw_from_llvm(void *host) {
    CHECK_EQUAL(omp_target_disassociate_ptr(host, omp_get_default_device()), 0);
}
