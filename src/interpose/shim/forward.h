/* Defines NAME as a call of libcopresent's copresent_auto_NAME, with the caller's address first. */
#ifndef COPRESENT_FORWARD_H
#define COPRESENT_FORWARD_H

#include <stddef.h>
#include <stdint.h>

#define CALLER __builtin_return_address(0)
#define SPREAD(...) __VA_ARGS__

/* Code that was linked with another vendor's runtime gets that runtime's definition. */
extern const unsigned *vendor_count __attribute__((visibility("hidden")));
void *copresent_auto_vendors_definition(void *caller, const char *name);

#define VENDORS(name)                                                                              \
    (__builtin_expect(__atomic_load_n(vendor_count, __ATOMIC_RELAXED), 0)                          \
         ? (__typeof__(name) *)copresent_auto_vendors_definition(CALLER, #name)                    \
         : NULL)

#define LEAVE_TO_VENDOR(name, arguments)                                                           \
    __typeof__(name) *vendors = VENDORS(name);                                                     \
    if (vendors) {                                                                                 \
        return vendors arguments;                                                                  \
    }

#define FORWARD(name, parameters, arguments)                                                       \
    void copresent_auto_##name(void *caller, SPREAD parameters);                                   \
    void name parameters {                                                                         \
        LEAVE_TO_VENDOR(name, arguments)                                                           \
        copresent_auto_##name(CALLER, SPREAD arguments);                                           \
    }

#define FORWARD_VALUE(type, name, parameters, arguments)                                           \
    type copresent_auto_##name(void *caller, SPREAD parameters);                                   \
    type name parameters {                                                                         \
        LEAVE_TO_VENDOR(name, arguments)                                                           \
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

#define PASS_IN_CALLBACK(name, arguments)                                                          \
    if (__builtin_expect(__atomic_load_n(callback_count, __ATOMIC_RELAXED), 0)) {                  \
        __typeof__(name) *hidden = copresent_auto_pass_to(#name, next_definition);                 \
        if (hidden) {                                                                              \
            return hidden arguments;                                                               \
        }                                                                                          \
    }

#define PASS_THROUGH(name, arguments)                                                              \
    PASS_IN_CALLBACK(name, arguments)                                                              \
    LEAVE_TO_VENDOR(name, arguments)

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

enum { OPENACCS_DEVICE = -1000 };
_Bool copresent_auto_is_on_loan(void *host, void *device, int number);

/* The same for one that a vendor's runtime is spared if it has that very mapping from us. Vendor's
 * code that is bound past NAME gets NAME_for_vendor; see rebinding.rs. */
#define ASSOCIATING_ROUTINE(type, name, parameters, arguments, memory, number)                     \
    type copresent_auto_##name(void *caller, SPREAD parameters);                                   \
    type name parameters {                                                                         \
        PASS_IN_CALLBACK(name, arguments)                                                          \
        __typeof__(name) *vendors = VENDORS(name);                                                 \
        if (vendors) {                                                                             \
            return copresent_auto_is_on_loan(host, memory, number) ? (type)0 : vendors arguments;  \
        }                                                                                          \
        return copresent_auto_##name(CALLER, SPREAD arguments);                                    \
    }                                                                                              \
    __typeof__(name) *name##_of_vendor;                                                            \
    type name##_for_vendor parameters {                                                            \
        return copresent_auto_is_on_loan(host, memory, number) ? (type)0                           \
                                                               : name##_of_vendor arguments;       \
    }

/* GCC's map list. */
#define MAP_PARAMETERS size_t count, void **addresses, size_t *sizes, unsigned short *kinds
#define MAP_ARGUMENTS count, addresses, sizes, kinds

#endif
