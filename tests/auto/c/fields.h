/* A struct of arrays, of which directives name only some. */
#ifndef COPRESENT_TESTS_FIELDS_H
#define COPRESENT_TESTS_FIELDS_H

#include "models/cases.h"

struct fields {
    double unused[COUNT];
    double left[COUNT];
    double right[COUNT];
};

#define FIELDS(name)                                                                               \
    struct fields name;                                                                            \
    fill(name.unused);                                                                             \
    fill(name.left);                                                                               \
    fill(name.right)

#endif
