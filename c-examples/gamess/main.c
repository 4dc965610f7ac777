/* GAMESS's two-stage Fock build. OpenACC evaluates the next chunk of integrals while OpenMP
 * accumulates the last, through the halves of an array that is never copied. */
#include <inttypes.h>
#include <stdio.h>

#include "example.h"
#include "molecule.h"

enum { CHUNKS = 8 };

static long rows_per_chunk(const struct molecule *molecule) {
    return (molecule->pair_count + CHUNKS - 1) / CHUNKS;
}

/* Chunks take turns in the two halves of the scratch array. */
static struct chunk chunk_at(const struct molecule *molecule, double *scratch, int index) {
    long count = molecule->pair_count;
    long first = count * index / CHUNKS;
    long end = count * (index + 1) / CHUNKS;
    double *integrals = scratch + index % 2 * rows_per_chunk(molecule) * count;
    return (struct chunk){molecule->pairs, molecule->indices, count, first, end - first, integrals};
}

static copresent_event start_chunk(const struct molecule *molecule, double *scratch, int index) {
    struct chunk chunk = chunk_at(molecule, scratch, index);
    evaluate_async(&chunk);
    copresent_event evaluated;
    REQUIRE(copresent_event_record_queue(ACC_QUEUE, &evaluated));
    return evaluated;
}

/* The next chunk is queued before this one is awaited. Its half of the scratch array is free,
 * because accumulate has returned from the chunk that was there. */
static void run_pipeline(const struct molecule *molecule, double *scratch, double *half) {
    copresent_event evaluated[CHUNKS];
    evaluated[0] = start_chunk(molecule, scratch, 0);
    for (int index = 0; index < CHUNKS; index++) {
        if (index + 1 < CHUNKS) {
            evaluated[index + 1] = start_chunk(molecule, scratch, index + 1);
        }
        REQUIRE(copresent_event_wait(evaluated[index], -1));
        REQUIRE(copresent_event_destroy(evaluated[index]));
        struct chunk chunk = chunk_at(molecule, scratch, index);
        accumulate(&chunk, molecule->n, molecule->density, half);
    }
}

static double *offloaded_fock(const struct molecule *molecule) {
    const long n = molecule->n;
    const size_t matrix_bytes = n * n * sizeof(double);
    const size_t chunk_bytes = rows_per_chunk(molecule) * molecule->pair_count * sizeof(double);
    double *fock = allocate(n * n, sizeof *fock);

    double *scratch = allocate(2, chunk_bytes);
    copresent_region region;
    REQUIRE(copresent_region_begin(&region));
    REQUIRE(copresent_region_map(scratch, 2 * chunk_bytes, 0));
    REQUIRE(copresent_region_map(molecule->indices, molecule->pair_count * sizeof(struct indices),
                                 COPRESENT_TO_DEVICE));
    REQUIRE(copresent_region_map(molecule->pairs, molecule->pair_count * sizeof(struct pair),
                                 COPRESENT_TO_DEVICE));
    REQUIRE(copresent_region_map(molecule->density, matrix_bytes, COPRESENT_TO_DEVICE));
    REQUIRE(copresent_region_map(fock, matrix_bytes, COPRESENT_TO_DEVICE | COPRESENT_TO_HOST));

    REQUIRE(copresent_assert_no_transfers_begin());
    run_pipeline(molecule, scratch, fock);
    REQUIRE(copresent_assert_no_transfers_end());

    REQUIRE(copresent_region_end(region));
    free(scratch);

    for (long i = 0; i < n; i++) {
        for (long j = 0; j <= i; j++) {
            fock[i * n + j] += fock[j * n + i];
            fock[j * n + i] = fock[i * n + j];
        }
    }
    return fock;
}

int main(int argc, char **argv) {
    if (argc > 2) {
        errx(EXIT_FAILURE, "usage: fock [BASIS_FUNCTIONS]");
    }
    long n = argc == 2 ? parse_number(argv[1], 4, 256) : 21;
    struct molecule molecule = molecule_create(n);
    double *fock = offloaded_fock(&molecule);
    double *reference = serial_fock(&molecule);

    require_agreement("fock", fock, reference, n * n);
    printf("%ld bytes of integrals stayed on the device, and %" PRIu64 " bytes moved\n",
           molecule.pair_count * molecule.pair_count * (long)sizeof(double), bytes_moved());
    printf("the Fock matrix matches the serial code\n");

    free(reference);
    free(fock);
    molecule_destroy(&molecule);
    return EXIT_SUCCESS;
}
