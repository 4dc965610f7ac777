/* The shim's start and end, and its way to the definitions that it hides. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>

#include "forward.h"

void copresent_auto_start(void);
void copresent_auto_finish(void);
const unsigned *copresent_auto_callback_count(void);
const unsigned *copresent_auto_vendor_count(void);

/* Tells this library from the runtimes whose names it has. */
const char copresent_auto_shim = 0;

/* Other libraries' constructors can run before ours. Until then, every routine asks. */
static const unsigned unknown = 1;
const unsigned *callback_count = &unknown;
const unsigned *vendor_count = &unknown;

void *next_definition(const char *name) {
    /* Not a tail call, since dlsym goes by its return address. */
    void *volatile address = dlsym(RTLD_NEXT, name);
    return address;
}

__attribute__((constructor)) static void start(void) {
    callback_count = copresent_auto_callback_count();
    vendor_count = copresent_auto_vendor_count();
    copresent_auto_start();
}

__attribute__((destructor)) static void finish(void) {
    copresent_auto_finish();
}
