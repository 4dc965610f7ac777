/* A user's OpenACC profiling tool. It says at exit what it has seen. */
#include <acc_prof.h>
#include <stdio.h>

static int kernels;

static void count(acc_prof_info *info, acc_event_info *event, acc_api_info *api) {
    (void)event, (void)api;
    kernels += info->device_type != acc_device_radeon;
}

void acc_register_library(acc_prof_reg add, acc_prof_reg remove, acc_prof_lookup_func lookup) {
    (void)remove, (void)lookup;
    add(acc_ev_compute_construct_start, count, acc_reg);
}

__attribute__((destructor)) static void say(void) {
    printf("the tool saw %d kernel\n", kernels);
}
