/* LLVM's `nowait` constructs for tasks_data.c. Each is held back by the gate, and returns at once.
 * A `late` one has not started, because it depends on a task that waits at the gate. */
#ifndef COPRESENT_TESTS_TASKS_DEFERRED_H
#define COPRESENT_TESTS_TASKS_DEFERRED_H

#include "gate.h"

extern double deferred_global[COUNT];

/* The dependence of all `late` constructs. */
void hold_late_tasks(uintptr_t gate);

/* These set values[first:count] as PASS_GATE_AND_SET does. */
void late_set(double *values, int first, int count);
void late_set_unnamed(double *values, int first, int count);
void late_set_on_device(double *device);
void late_set_by_device_address(double *device);
void late_set_with_mapper(struct holder *holder);
void late_set_through(struct holder *holder);
void late_set_global(void);

void late_enter(double *values);
void late_enter_member(struct holder *holder);
void late_update_device(double *values);
void late_exit(double *values);
void late_copy_to_device(double *device, double *host);
void late_copy_block_to_device(double *device, double *host);

/* A host task among the late ones, which only the calling thread can run. */
void late_host_task(int pause_ms);

#endif
