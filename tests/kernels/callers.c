/* Compiled for each model. */
#include "calls.h"

#if defined(__clang__)
#define CALLER call_from_llvm_openmp
#elif !defined(CALLER)
#define CALLER call_from_openacc
#define IS_OPENACC
#endif

void CALLER(copresent_host_function function, struct request *requests, int count,
            unsigned char *data, size_t bytes) {
#ifdef IS_OPENACC
#pragma acc parallel loop gang vector present(requests[:count], data[:bytes])
#else
#pragma omp target teams distribute parallel for map(requests[:count], data[:bytes])
#endif
    for (int i = 0; i < count; i++) {
        MAKE_CALL(function, requests[i], data);
    }
}
