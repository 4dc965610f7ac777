/* A third image with the same global, which the program loads. */
#include "duals.h"

double dual[COUNT];
#pragma omp declare target to(dual)

#ifdef WITH_POINTER
double *dual_pointer;
#pragma omp declare target to(dual_pointer)

void library_add_through_pointer(double amount) {
#pragma omp target
    ADD_TO_EACH(dual_pointer, dual_pointer ? COUNT : 0, amount)
}
#endif

void library_add(double amount) {
#pragma omp target
    ADD_TO_EACH(dual, COUNT, amount)
}
