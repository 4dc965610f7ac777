/* GCC puts `requires` in a GPU's image, so each case registers an empty one, as GCC 13 would. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>

#include "release.h"

void GOMP_offload_register_ver(unsigned version, const void *table, int type, const void *image);

/* `marker` is a symbol of the first libgomp that does what the case expects. */
static void require(uintptr_t mask, const char *marker) {
    enum { VERSION = 2 << 16 | 1, NVPTX = 5, TARGET_USED = 0x200 };
    static uintptr_t table[6], image[8];
    if (!dlsym(RTLD_DEFAULT, marker)) {
        SKIP("libgomp is too old");
    }
    image[0] = mask | TARGET_USED;
    GOMP_offload_register_ver(VERSION, table, NVPTX, image);
}

static const char GCC_13[] = "GOMP_taskwait_depend_nowait", GCC_15[] = "GOMP_interop";

TEST(unified_address) {
    ARRAY(values);
    require(0x10, GCC_13);
    gcc_openmp.enter(TO, values, BYTES);
    add_in_every_model(values);
    CHECK_STALE(values);
    gcc_openmp.exit(FROM, values, BYTES);
    CHECK_ADDED(values, MODEL_COUNT);
}

TEST(unified_shared_memory) {
    ARRAY(values);
    require(0x20, GCC_15);
    gcc_openmp.enter(TO, values, BYTES);
    gcc_openmp.add(ALLOC, values, BYTES, 1);
    openacc.add(TOFROM, values, BYTES, 1);
    CHECK_ADDED(values, 2);
}

TEST(reverse_offload) {
    ARRAY(values);
    require(0x80, GCC_13);
    gcc_openmp.enter(TO, values, BYTES);
}

TEST(unknown_requirement) {
    require(0x800, GCC_13);
}
