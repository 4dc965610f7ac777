/* A small runtime that joins through the registration call, and can be told to refuse. */
#ifndef COPRESENT_TESTS_API_FAKE_RUNTIME_H
#define COPRESENT_TESTS_API_FAKE_RUNTIME_H

#include "helpers.h"

struct fake_entry {
    const char *host;
    char *device;
    size_t bytes;
    int device_number;
};

struct fake_runtime {
    const char *name;
    copresent_runtime handle;
    struct fake_entry entries[8];
    size_t entry_count;
    int current_device;
    /* Calls of any callback. */
    int calls;
    /* Each counts down its callback's calls, and refuses the one that reaches zero. */
    int refuse_associate_in;
    int refuse_disassociate_in;
    int refuse_set_device_in;
};

copresent_runtime_info fake_callbacks(struct fake_runtime *runtime);
copresent_status fake_register(struct fake_runtime *runtime);

/* Maps the usual array on the current device by the runtime's own means. */
void fake_map(struct fake_runtime *runtime, const void *host, void *device);

/* The runtime's device address for `host` on the current device, or null. */
void *fake_address(const struct fake_runtime *runtime, const void *host);

#endif
