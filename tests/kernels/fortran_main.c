/* Gives launches.F90 its kernel in the form that the device takes. */
#include <stddef.h>

void fortran_cases(const void *image, size_t bytes, void (*function)(void));

int main(void) {
#ifdef COPRESENT_TEST_GPU
    extern const char test_kernels_ptx[], test_kernels_ptx_end[];
    fortran_cases(test_kernels_ptx, (size_t)(test_kernels_ptx_end - test_kernels_ptx), NULL);
#else
    extern void add_amount(void);
    fortran_cases(NULL, 0, add_amount);
#endif
}
