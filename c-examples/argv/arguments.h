#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include <stdint.h>

/* The count, the array of pointers and every string, with the pointers attached. */
void map_arguments(int *argc, char **argv);
void unmap_arguments(int *argc, char **argv);

/* One kernel in each model, which hashes each of the mapped arguments. */
void hash_in_openacc(const int *argc, char **argv, uint64_t *hashes);
void hash_in_openmp(const int *argc, char **argv, uint64_t *hashes);

/* FNV-1a, started from the number of arguments. */
#pragma acc routine seq
static inline uint64_t hash(int argc, const char *text) {
    uint64_t value = 0xcbf29ce484222325u + argc;
    for (; *text != '\0'; text++) {
        value = (value ^ (unsigned char)*text) * 0x100000001b3u;
    }
    return value;
}

#endif
