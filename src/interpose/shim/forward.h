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

/* A runtime's callback gets the routine that ours hides. */
extern const unsigned *callback_count __attribute__((visibility("hidden")));
void *next_definition(const char *name) __attribute__((visibility("hidden")));
typedef void *(*find_next)(const char *name);
void *copresent_auto_pass_to(const char *name, find_next next);

#define PASS_THROUGH(name, arguments)                                                              \
    if (__builtin_expect(__atomic_load_n(callback_count, __ATOMIC_RELAXED), 0)) {                  \
        __typeof__(name) *hidden = copresent_auto_pass_to(#name, next_definition);                 \
        if (hidden) {                                                                              \
            return hidden arguments;                                                               \
        }                                                                                          \
    }

/* Like FORWARD_VALUE, for what a program calls by name. */
#define ROUTINE(type, name, parameters, arguments)                                                 \
    type copresent_auto_##name(void *caller, SPREAD parameters);                                   \
    type name parameters {                                                                         \
        PASS_THROUGH(name, arguments)                                                              \
        return copresent_auto_##name(CALLER, SPREAD arguments);                                    \
    }

/* The same for one that not every runtime has. */
#define NEWER_ROUTINE(type, name, parameters, arguments)                                           \
    type copresent_auto_##name(void *caller, find_next next, SPREAD parameters);                   \
    type name parameters {                                                                         \
        PASS_THROUGH(name, arguments)                                                              \
        return copresent_auto_##name(CALLER, next_definition, SPREAD arguments);                   \
    }

/* GCC's map list. */
#define MAP_PARAMETERS size_t count, void **addresses, size_t *sizes, unsigned short *kinds
#define MAP_ARGUMENTS count, addresses, sizes, kinds

#endif
