/* Maps argc and argv as a loader for whole programs on a GPU does, in OpenMP, and reads them from
 * kernels of both models. There is no call to copresent. */
#include <stdio.h>

#include "arguments.h"
#include "example.h"

void hash_in_openacc(const int *argc, char **argv, uint64_t *hashes) {
    const int count = *argc;
#pragma acc parallel loop present(argc[:1], argv[:count]) copyout(hashes[:count])
    for (int i = 0; i < count; i++) {
        hashes[i] = hash(*argc, argv[i]);
    }
}

int main(int argc, char **argv) {
    uint64_t *serial = allocate(argc, sizeof *serial);
    uint64_t *openacc = allocate(argc, sizeof *openacc);
    uint64_t *openmp = allocate(argc, sizeof *openmp);
    for (int i = 0; i < argc; i++) {
        serial[i] = hash(argc, argv[i]);
    }

    map_arguments(&argc, argv);
    hash_in_openacc(&argc, argv, openacc);
    hash_in_openmp(&argc, argv, openmp);
    unmap_arguments(&argc, argv);

    for (int i = 0; i < argc; i++) {
        if (openacc[i] != serial[i] || openmp[i] != serial[i] || hash(argc, argv[i]) != serial[i]) {
            errx(EXIT_FAILURE, "argument %d, '%s', was not read correctly", i, argv[i]);
        }
        printf("both models read argv[%d] = '%s'\n", i, argv[i]);
    }
    free(serial);
    free(openacc);
    free(openmp);
    return EXIT_SUCCESS;
}
