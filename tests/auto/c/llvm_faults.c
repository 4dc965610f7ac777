/* LLVM's entry points, called as a later compiler might call them. */
#include <stdint.h>

#include "models/cases.h"

/* The start of libomptarget's KernelArgsTy, and room for the rest. */
struct kernel_arguments {
    uint32_t version;
    uint32_t count;
    void *rest[32];
};

void __tgt_target_data_begin_mapper(void *location, int64_t device, int32_t count, void **bases,
                                    void **begins, int64_t *sizes, int64_t *types, void **names,
                                    void **mappers);
int __tgt_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads,
                        void *kernel, struct kernel_arguments *arguments);

enum { DEFAULT_DEVICE = -1, TYPE_TO = 1, UNKNOWN_TYPE_BIT = 1 << 30, UNKNOWN_VERSION = 99 };

TEST(unknown_kind_in_llvm_openmp) {
    ARRAY(values);
    void *host = values;
    int64_t size = BYTES;
    int64_t type = TYPE_TO | UNKNOWN_TYPE_BIT;
    __tgt_target_data_begin_mapper(NULL, DEFAULT_DEVICE, 1, &host, &host, &size, &type, NULL, NULL);
}

TEST(unknown_kernel_argument_version) {
    static char kernel;
    struct kernel_arguments arguments = {.version = UNKNOWN_VERSION};
    __tgt_target_kernel(NULL, DEFAULT_DEVICE, 1, 1, &kernel, &arguments);
}

TEST(update_present_of_absent_data) {
    ARRAY(values);
#pragma omp target update from(present: values)
}
