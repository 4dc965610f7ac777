/* A program that has another vendor's runtime, and neither libgomp nor libomptarget. */
#include <openacc.h>

#include "vendor.h"

void mock_add(double *x, double amount);

int main(void) {
    static double array[COUNT] = {1};
    acc_copyin(array, BYTES);
    mock_add(array, 100);
    CHECK_EQUAL(array[0], 1);
    acc_copyout(array, BYTES);
    CHECK_EQUAL(array[0], 101);
    CHECK(!dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD));
    return 0;
}
