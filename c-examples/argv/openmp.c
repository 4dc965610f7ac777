#include <string.h>

#include "arguments.h"

void map_arguments(int *argc, char **argv) {
#pragma omp target enter data map(to: argc[:1], argv[:*argc + 1])
    for (int i = 0; i < *argc; i++) {
#pragma omp target enter data map(to: argv[i][:strlen(argv[i]) + 1])
    }
}

void unmap_arguments(int *argc, char **argv) {
    for (int i = 0; i < *argc; i++) {
#pragma omp target exit data map(from: argv[i][:strlen(argv[i]) + 1])
    }
#pragma omp target exit data map(from: argc[:1], argv[:*argc + 1])
}

void hash_in_openmp(const int *argc, char **argv, uint64_t *hashes) {
    const int count = *argc;
#pragma omp target teams distribute parallel for map(from: hashes[:count])
    for (int i = 0; i < count; i++) {
        hashes[i] = hash(*argc, argv[i]);
    }
}
