/* The globals that the OpenMP images hold, and kernels that reach them by name. */
#ifndef COPRESENT_TESTS_GLOBALS_H
#define COPRESENT_TESTS_GLOBALS_H

#include "models/cases.h"

extern double gcc_openmp_global[COUNT];
extern double llvm_global[COUNT];
extern double linked_global[COUNT];

void gcc_add_to_gcc_openmp_global(double amount);
void llvm_add_to_llvm_global(double amount);
void llvm_add_to_common_global(double amount);
void llvm_add_to_linked_global(double amount);

#endif
