/* Prints the device that it starts on, if OpenACC and LLVM's OpenMP agree on it and use it. */
#include <omp.h>
#include <openacc.h>
#include <stdio.h>

int llvm_half(int *value);

int main(void) {
    int device = acc_get_device_num(acc_get_device_type()), value = 0, is_shared;
#pragma acc data copy(value)
    {
        llvm_half(&value);
        is_shared = value == 0 && omp_target_is_present(&value, device);
    }
    printf("%d\n", device);
    return !is_shared || value != 10 || omp_get_default_device() != device;
}
