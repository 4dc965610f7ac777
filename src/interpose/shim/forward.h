/* Defines NAME as a call of libcopresent's copresent_auto_NAME, with the caller's address first. */
#ifndef COPRESENT_FORWARD_H
#define COPRESENT_FORWARD_H

#include <stddef.h>
#include <stdint.h>

#define CALLER __builtin_return_address(0)
#define SPREAD(...) __VA_ARGS__

#define FORWARD(name, parameters, arguments)                                                       \
    void copresent_auto_##name(void *caller, SPREAD parameters);                                   \
    void name parameters {                                                                         \
        copresent_auto_##name(CALLER, SPREAD arguments);                                           \
    }

#define FORWARD_VALUE(type, name, parameters, arguments)                                           \
    type copresent_auto_##name(void *caller, SPREAD parameters);                                   \
    type name parameters {                                                                         \
        return copresent_auto_##name(CALLER, SPREAD arguments);                                    \
    }

#define FORWARD_WITHOUT_ARGUMENTS(name)                                                            \
    void copresent_auto_##name(void *caller);                                                      \
    void name(void) {                                                                              \
        copresent_auto_##name(CALLER);                                                             \
    }

/* GCC's map list. */
#define MAP_PARAMETERS size_t count, void **addresses, size_t *sizes, unsigned short *kinds
#define MAP_ARGUMENTS count, addresses, sizes, kinds

#endif
