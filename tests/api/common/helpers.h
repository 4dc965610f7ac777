/* Shorthands for the C tests. Device memory is reached only through copies and kernels, so that
 * every case also runs on a GPU. */
#ifndef COPRESENT_TESTS_API_HELPERS_H
#define COPRESENT_TESTS_API_HELPERS_H

#include <stdbool.h>

#include "check_status.h"
#include "models/model.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* The usual array: COUNT doubles. */
enum { COUNT = 64, BYTES = COUNT * sizeof(double) };

/* Host memory for the usual arrays. CHECK_REFUSED watches what the runtimes know of it. */
extern double arena[4 * COUNT];

/* Three neighbours in the arena. */
static double *const array_a = arena;
static double *const array_b = arena + COUNT;
static double *const array_c = arena + 2 * COUNT;

/* The offload runtimes in this program, ending with a null pointer. */
extern const struct model *const loaded_models[];

#define FOR_EACH_MODEL(name)                                                                       \
    for (const struct model *const *next_ = loaded_models, *name; (name = *next_); next_++)

/* Sets values[i] to first + i. */
void fill(double *values, size_t count, double first);
void fill_device(void *device, size_t count, double first);

/* Requires values[i] == first + i. */
#define CHECK_VALUES(values, count, first) check_values(__FILE__, __LINE__, values, count, first)
#define CHECK_DEVICE_VALUES(device, count, first)                                                  \
    check_device_values(__FILE__, __LINE__, device, count, first)

/* The table and every runtime must give `device` for `host`, or know nothing of it if null. */
#define CHECK_MAPPED(host, device) check_mapped(__FILE__, __LINE__, host, device)
#define CHECK_ABSENT(host) CHECK_MAPPED(host, NULL)

/* CHECK_ERROR, and the table, the byte counts and the runtimes must be as before. */
#define CHECK_REFUSED(call, expected, words)                                                       \
    do {                                                                                           \
        char *before_ = describe_state();                                                          \
        CHECK_ERROR(call, expected, words);                                                        \
        check_state_is(__FILE__, __LINE__, before_);                                               \
    } while (0)

/* The call must succeed and change nothing. */
#define CHECK_NO_EFFECT(call)                                                                      \
    do {                                                                                           \
        char *before_ = describe_state();                                                          \
        CHECK_OK(call);                                                                            \
        check_state_is(__FILE__, __LINE__, before_);                                               \
    } while (0)

/* Valid until the next call. */
const char *address_text(const void *address);

/* Calls that must succeed, returning their output. */
int current_device(void);
int device_count(void);
double *allocate_device(size_t bytes);
double *allocate_pinned(size_t bytes);
double *device_address_of(const void *host);
copresent_mapping mapping_of(const void *host);
copresent_entry_info entry_of(const void *host);
copresent_statistics statistics(void);
void upload(void *device, const void *host, size_t bytes);
void download(void *host, const void *device, size_t bytes);

/* Fills the usual array at `host` from `first` and enters it with a copy. */
double *enter_filled(double *host, double first);

/* Associates the usual array at `host` with new device memory, filled from `first`. */
double *associate_filled(double *host, double first);

/* Disassociates, and frees the device memory. */
void remove_associated(double *host);

void *allocate_host(size_t bytes);
bool on_gpu(void);
void require_two_devices(void);
void sleep_ms(int milliseconds);
void run_on_new_thread(void (*body)(void));

/* For the macros above. */
void check_values(const char *file, int line, const double *values, size_t count, double first);
void check_device_values(const char *file, int line, const void *device, size_t count,
                         double first);
void check_mapped(const char *file, int line, const void *host, const void *device);
char *describe_state(void);
void check_state_is(const char *file, int line, char *before);

#endif
