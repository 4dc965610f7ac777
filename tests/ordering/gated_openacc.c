#include "gate.h"

/* The CPU device runs the host's code, but GCC wants every callee declared. */
#ifndef COPRESENT_TEST_GPU
#pragma acc routine(usleep) seq
#endif

void queue_kernel(uintptr_t gate, struct holder *holder) {
    double *values = holder->values;
#pragma acc parallel num_gangs(1) present(values[0:COUNT]) async(1)
    PASS_GATE_AND_SET(gate, values)
}

void queue_kernel_through(uintptr_t gate, struct holder *holder) {
#pragma acc parallel num_gangs(1) present(holder[0:1]) async(1)
    PASS_GATE_AND_SET(gate, holder->values)
}

void queue_upload(uintptr_t gate, struct holder *holder) {
    double *values = holder->values;
    ADD_TO_EACH(values, COUNT, GATED_AMOUNT)
#pragma acc parallel num_gangs(1) async(1)
    PASS_GATE(gate)
#pragma acc update device(values[0:COUNT]) async(1)
}
