/* The host's half of a whole program: loader.c, requests.c, and cpu.c or gpu.c. */
#ifndef LOADER_H
#define LOADER_H

#include "protocol.h"

/* Ends the program with copresent's message if a call has failed. */
void require(copresent_status status);
void require_device(int kind, const char *advice);
_Noreturn void refuse(const char *what, const char *advice);

int32_t serve_request(copresent_host_call *call, void *user);

/* A variable that holds a number, perhaps with K, M or G. */
size_t size_from(const char *variable, size_t unit, size_t otherwise);

/* Fills in the threads and their stacks, and says how the kernel is launched. */
copresent_kernel prepare_kernel(struct startup *startup, copresent_loop *threads);

#endif
