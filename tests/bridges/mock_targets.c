/* A runtime with LLVM's entry points, which answers each call with a value of its own. */
#include <stdint.h>

static int images;

void __tgt_register_lib(void *descriptor) {
    images += descriptor != 0;
}

int __tgt_target_kernel(void *location, int64_t device) {
    return location ? -1 : 1000 * images + (int)device;
}

int omp_target_is_present(const void *host, int device) {
    return host ? -1 : 40 + device;
}

#ifdef AS_ROCM
int omp_is_coarse_grain_mem_region(void) {
    return 0;
}
#endif
