/* Flags that no release of GCC passes. */
#include "release.h"

void GOACC_data_start(int flags, size_t count, void **hosts, size_t *sizes, unsigned short *kinds);
void GOACC_parallel_keyed(int flags, void (*kernel)(void *), size_t count, void **hosts,
                          size_t *sizes, unsigned short *kinds, ...);
void GOMP_target_update_ext(int device, size_t count, void **hosts, size_t *sizes,
                            unsigned short *kinds, unsigned flags, void **depend);

TEST(unknown_openacc_flag) {
    GOACC_data_start(~4, 0, NULL, NULL, NULL);
    FAIL("it was accepted");
}

TEST(unknown_launch_tag) {
    GOACC_parallel_keyed(~0, NULL, 0, NULL, NULL, NULL, 4u << 28, 0);
    FAIL("it was accepted");
}

TEST(unknown_openmp_flag) {
    GOMP_target_update_ext(-1, 0, NULL, NULL, NULL, 8, NULL);
    FAIL("it was accepted");
}
