/* LLVM's part of globals.c. */
#include "globals.h"

double llvm_global[COUNT];
double linked_global[COUNT];
double common_global[COUNT];
#pragma omp declare target to(llvm_global, common_global) link(linked_global)

void llvm_add_to_llvm_global(double amount) {
#pragma omp target
    ADD_TO_EACH(llvm_global, COUNT, amount)
}

void llvm_add_to_common_global(double amount) {
#pragma omp target
    ADD_TO_EACH(common_global, COUNT, amount)
}

void llvm_add_to_linked_global(double amount) {
#pragma omp target map(linked_global)
    ADD_TO_EACH(linked_global, COUNT, amount)
}
