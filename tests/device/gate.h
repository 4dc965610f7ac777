/* Holds a queue up until the test lets it go, so that no test depends on timing. */
#ifndef COPRESENT_TESTS_DEVICE_GATE_H
#define COPRESENT_TESTS_DEVICE_GATE_H

#include <dlfcn.h>
#include <semaphore.h>

#include "check.h"

/* A function of the CPU device's plugin, which libgomp or the test has loaded. */
static inline void *plugin_function(const char *name) {
    void *plugin = dlopen("libgomp-plugin-gcn.so.1", RTLD_NOW);
    if (!plugin) {
        FAIL("%s", dlerror());
    }
    void *function = dlsym(plugin, name);
    CHECK(function);
    return function;
}

static inline void queue_call(void *queue, void (*function)(void *), void *argument) {
    void (*call)(void *, void (*)(void *), void *) = plugin_function("copresent_cpu_queue_call");
    call(queue, function, argument);
}

static inline void wait_at_gate(void *gate) {
    sem_wait(gate);
    sem_destroy(gate);
    free(gate);
}

/* Work that is queued after this call starts after open_gate. */
static inline sem_t *close_gate(void *queue) {
    sem_t *gate = malloc(sizeof *gate);
    CHECK(gate && sem_init(gate, 0, 0) == 0);
    queue_call(queue, wait_at_gate, gate);
    return gate;
}

static inline void open_gate(sem_t *gate) {
    sem_post(gate);
}

#endif
