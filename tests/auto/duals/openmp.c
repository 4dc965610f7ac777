/* The global that both compilers' OpenMP declares, and LLVM's pointer. Each compiles this file. */
#include "duals.h"

double openmp_dual[COUNT];
#pragma omp declare target to(openmp_dual)

#ifdef __clang__
void llvm_add_to_openmp_dual(double amount) {
#else
void gcc_add_to_openmp_dual(double amount) {
#endif
#pragma omp target teams distribute parallel for
    ADD_TO_EACH(openmp_dual, COUNT, amount)
}

#ifdef __clang__
double *dual_pointer;
#pragma omp declare target to(dual_pointer)

void llvm_attach_pointer(void) {
#pragma omp target enter data map(alloc : dual_pointer[0 : COUNT])
}

void llvm_add_through_pointer(double amount) {
#pragma omp target
    ADD_TO_EACH(dual_pointer, dual_pointer ? COUNT : 0, amount)
}
#else
void gcc_add_to_array(double *values, double amount) {
#pragma omp target teams distribute parallel for map(values[0 : COUNT])
    ADD_TO_EACH(values, COUNT, amount)
}
#endif
