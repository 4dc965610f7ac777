/* A team of two threads. For gcc and clang. */
#include <omp.h>

#include "check.h"

#ifdef __clang__
#define in_team in_llvm_team
#else
#define in_team in_gcc_team
#endif

void in_team(void (*body)(int thread)) {
    int next = 0;
#pragma omp parallel for ordered schedule(static, 1) num_threads(2)
    for (int thread = 0; thread < 2; thread++) {
#pragma omp ordered
        {
            body(thread);
            next++;
        }
    }
    CHECK_EQUAL(next, 2);
}
