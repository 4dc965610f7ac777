/* Maps locals all over the stack that the caller's last callee had. */
#include "check.h"

enum { COUNT = 512 };

void use_stack_in_openacc(void) {
    double locals[COUNT];
    for (int i = 0; i < COUNT; i++) {
        double *local = &locals[i];
        *local = i;
#pragma acc parallel num_gangs(1) copy(local[0:1])
        *local += 1;
        CHECK_EQUAL(*local, i + 1);
    }
}
