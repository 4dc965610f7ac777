/* Code that another vendor's compiler has built. Each of its libraries exports `vendor_code`. */
#ifndef COPRESENT_TESTS_BRIDGES_VENDOR_H
#define COPRESENT_TESTS_BRIDGES_VENDOR_H

#include <dlfcn.h>
#include <stdbool.h>

#include "check.h"

enum { COUNT = 64, BYTES = COUNT * sizeof(double) };

/* With its last two members mapped, libomptarget pads in front of them. */
struct record {
    int unmapped, first;
    double last;
};

/* Each takes an array of COUNT. */
struct vendor {
    void (*enter)(double *x);
    void (*copy_out)(double *x);
    /* A kernel, which copies in and out what is absent. */
    void (*add)(double *x, double amount);
    /* Null if it is absent. */
    double *(*device_address)(double *x);
    void (*associate)(double *x, double *device);
    void (*disassociate)(double *x);
    /* OpenMP only. */
    void (*enter_members)(struct record *record);
};

/* Loads the library that the variable names, unless the program is linked with it. */
static inline const struct vendor *vendor_in(const char *variable) {
    void *library = dlopen(getenv(variable), RTLD_LAZY);
    if (!library) {
        FAIL("%s", dlerror());
    }
    return dlsym(library, "vendor_code");
}

#endif
