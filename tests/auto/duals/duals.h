/* Globals that two images hold, and the OpenMP kernels on them. */
#ifndef COPRESENT_TESTS_DUALS_H
#define COPRESENT_TESTS_DUALS_H

#include "../../ordering/gate.h"

/* LLVM declares both; OpenACC the first, and GCC's OpenMP the second. */
extern double dual[COUNT];
extern double openmp_dual[COUNT];

void llvm_add(double amount);
void llvm_add_to_openmp_dual(double amount);
void gcc_add_to_openmp_dual(double amount);
/* In the same images, but on other data. */
void llvm_add_to_array(double *values, double amount);
void gcc_add_to_array(double *values, double amount);

/* Each adds to the first half of `dual` by name, and to the second through a pointer. */
void llvm_add_by_name_and_address(double *device, double amount);
void llvm_add_by_name_and_member(struct holder *holder, double amount);

/* `target nowait`: passes the gate, and then sets `dual`. */
void llvm_defer_set(uintptr_t gate);
/* Sets the word at `started`, and passes the gate. */
void llvm_run_unrelated(uintptr_t started, uintptr_t gate);

/* In a second LLVM library. */
void library_add(double amount);

/* Two LLVM libraries declare this pointer. Their kernels follow it, unless it is null. */
extern double *dual_pointer;
void llvm_attach_pointer(void);
void llvm_add_through_pointer(double amount);
void library_add_through_pointer(double amount);

/* On a module variable, by gfortran's OpenACC and by flang. */
extern double module_dual[COUNT];
void gfortran_add(double amount);
void flang_add(double amount);

#endif
