/* Small things that the C examples share. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <copresent.h>
#include <err.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* Ends the program with copresent's message if the call fails. */
#define REQUIRE(call) require_ok((call), #call)

static inline void require_ok(copresent_status status, const char *call) {
    if (status != COPRESENT_OK) {
        char message[512];
        copresent_last_error(message, sizeof message);
        errx(EXIT_FAILURE, "%s: %s", call, message);
    }
}

/* Zeroed host memory. */
static inline void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (memory == NULL) {
        err(EXIT_FAILURE, "cannot allocate %zu items of %zu bytes", count, size);
    }
    return memory;
}

static inline long parse_number(const char *text, long least, long most) {
    char *end;
    long number = strtol(text, &end, 10);
    if (end == text || *end != '\0' || number < least || number > most) {
        errx(EXIT_FAILURE, "'%s' is not a number from %ld to %ld", text, least, most);
    }
    return number;
}

/* The next value in [low, high) of a sequence that is the same on every machine. */
static inline double uniform(uint64_t *seed, double low, double high) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return low + (high - low) * (double)(*seed >> 11) * 0x1p-53;
}

/* Allows for reordered sums and fused multiply-adds. False for NaN. */
static inline bool agrees(double value, double reference) {
    return fabs(value - reference) <= 1e-10 * (1 + fabs(reference));
}

static inline void require_agreement(const char *name, const double *values,
                                     const double *reference, long count) {
    for (long i = 0; i < count; i++) {
        if (!agrees(values[i], reference[i])) {
            errx(EXIT_FAILURE, "%s[%ld] is %.17g, but the serial code gives %.17g", name, i,
                 values[i], reference[i]);
        }
    }
}

/* Bytes that copresent has copied between host and device, both ways together. */
static inline uint64_t bytes_moved(void) {
    copresent_statistics totals = {.struct_size = sizeof totals};
    REQUIRE(copresent_get_statistics(&totals));
    return totals.bytes_to_device + totals.bytes_to_host;
}

static inline double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static inline int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts the values. */
static inline double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

#endif
