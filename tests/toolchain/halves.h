#ifndef HALVES_H
#define HALVES_H

int flang_increment(double *a, int elements, int n);
double flang_sum(const double *a, int n);

/* Calls `work` on each thread of a libomp team, and returns the sum of their numbers. */
int llvm_run_team(int threads, void (*work)(void));

#endif
