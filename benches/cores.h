/* The cores that the process may use, and binding to them. */
#ifndef CORES_H
#define CORES_H

#include <sched.h>

cpu_set_t allowed_cores(void);
int allowed_core_count(void);

/* Binds the calling thread to one allowed core, counting down from the last: the first ones take
 * most interrupts. Returns the set it had before. */
cpu_set_t bind_to_core(int position);
void bind_to_cores(cpu_set_t cores);

/* How many threads can look up, if they and a mapping thread are each to have a core. */
int threads_beside_spare_core(void);

#endif
