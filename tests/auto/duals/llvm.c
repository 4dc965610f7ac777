/* LLVM's kernels in the image that holds `dual`. */
#include "duals.h"

double dual[COUNT];
#pragma omp declare target to(dual)

/* A kernel that calls it names the global only here. */
#pragma omp declare target
__attribute__((noinline)) static void add_to_element(int i, double amount) {
    dual[i] += amount;
}
#pragma omp end declare target

void llvm_add(double amount) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < COUNT; i++) {
        add_to_element(i, amount);
    }
}

void llvm_add_to_array(double *values, double amount) {
#pragma omp target teams distribute parallel for map(values[0 : COUNT])
    ADD_TO_EACH(values, COUNT, amount)
}

void llvm_add_by_name_and_address(double *device, double amount) {
#pragma omp target is_device_ptr(device)
    {
        ADD_TO_EACH(dual, COUNT / 2, amount)
        ADD_TO_EACH(device + COUNT / 2, COUNT / 2, amount)
    }
}

void llvm_add_by_name_and_member(struct holder *holder, double amount) {
#pragma omp target map(holder[0 : 1])
    {
        ADD_TO_EACH(dual, COUNT / 2, amount)
        ADD_TO_EACH(holder->values + COUNT / 2, COUNT / 2, amount)
    }
}

void llvm_defer_set(uintptr_t gate) {
#pragma omp target nowait
    PASS_GATE_AND_SET(gate, dual)
}

void llvm_run_unrelated(uintptr_t started, uintptr_t gate) {
#pragma omp target
    {
        *(volatile int *)started = 1;
        PASS_GATE(gate)
    }
}
