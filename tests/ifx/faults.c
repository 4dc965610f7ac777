/* Intel's entry points, called as a later ifx might call them. */
#include "libomptarget.h"

static struct location where = {.text = ";newer.f90;step;12;7;;"};

void pass_unknown_type_bit(void) {
    static double values[4];
    void *host = values;
    int64_t size = sizeof values, type = TYPE_TO | 0x8000000;
    __tgt_target_data_begin_mapper(&where, DEFAULT_DEVICE, 1, &host, &host, &size, &type, 0, 0);
}

void pass_unknown_version(void) {
    static char kernel;
    struct kernel_arguments arguments = {.version = 7};
    __tgt_target_kernel(&where, DEFAULT_DEVICE, 1, 1, &kernel, &arguments);
}
