#include "cores.h"

#include "protocol.h"

cpu_set_t allowed_cores(void) {
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    return cores;
}

int allowed_core_count(void) {
    cpu_set_t cores = allowed_cores();
    return CPU_COUNT(&cores);
}

void bind_to_cores(cpu_set_t cores) {
    sched_setaffinity(0, sizeof cores, &cores);
}

cpu_set_t bind_to_core(int position) {
    cpu_set_t allowed = allowed_cores();
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    position %= CPU_COUNT(&allowed);
    for (int core = CPU_SETSIZE - 1; core >= 0; core--) {
        if (CPU_ISSET(core, &allowed) && position-- == 0) {
            CPU_SET(core, &chosen);
        }
    }
    bind_to_cores(chosen);
    return allowed;
}

int threads_beside_spare_core(void) {
    int others = allowed_core_count() - 1;
    if (others < 1) {
        return 1;
    }
    return others < LOOKUP_THREADS ? others : LOOKUP_THREADS;
}
