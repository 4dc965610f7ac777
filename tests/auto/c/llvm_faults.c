/* LLVM's entry points, called as a later compiler might call them. */
#include "libomptarget.h"
#include "models/cases.h"

enum { UNKNOWN_TYPE_BIT = 1 << 30, UNKNOWN_VERSION = 99, UNKNOWN_FLAG = 1 << 20 };

static struct location where = {.text = ";newer.c;step;12;7;;"};
static char kernel;

TEST(unknown_kind_in_llvm_openmp) {
    ARRAY(values);
    void *host = values;
    int64_t size = BYTES;
    int64_t type = TYPE_TO | UNKNOWN_TYPE_BIT;
    __tgt_target_data_begin_mapper(&where, DEFAULT_DEVICE, 1, &host, &host, &size, &type, 0, 0);
}

TEST(unknown_kernel_argument_version) {
    struct kernel_arguments arguments = {.version = UNKNOWN_VERSION};
    __tgt_target_kernel(&where, DEFAULT_DEVICE, 1, 1, &kernel, &arguments);
}

TEST(kernel_arguments_of_ifx) {
    struct kernel_arguments arguments = {.version = 1};
    __tgt_target_kernel(&where, DEFAULT_DEVICE, 1, 1, &kernel, &arguments);
}

TEST(unknown_launch_flag) {
    struct kernel_arguments arguments = {.version = 3, .flags = UNKNOWN_FLAG};
    __tgt_target_kernel(&where, DEFAULT_DEVICE, 1, 1, &kernel, &arguments);
}

TEST(update_present_of_absent_data) {
    ARRAY(values);
#pragma omp target update from(present: values)
}
