/* The same cases run in a program with three offload runtimes, and in one with none. */
#include "helpers.h"

#ifdef _OPENACC
const struct model *const loaded_models[] = {&openacc, &gcc_openmp, &llvm_openmp, NULL};
#else
const struct model *const loaded_models[] = {NULL};
#endif

int main(int argc, char **argv) {
    return run_named_test(argc, argv);
}
