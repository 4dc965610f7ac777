/* Cases for what only later releases of GCC compile. */
#ifndef COPRESENT_TESTS_RELEASE_H
#define COPRESENT_TESTS_RELEASE_H

#include "models/cases.h"

/* Stands in for a case that this compiler is too old for. */
#define NEEDS_GCC(release, name)                                                                   \
    TEST(name) {                                                                                   \
        SKIP("it needs GCC " #release);                                                            \
    }

/* Small enough to be taken for a scalar. */
enum { FEW = 2 };

struct two_pointers {
    double *in;
    double *out;
};

struct one_pointer {
    double *values;
};

#endif
