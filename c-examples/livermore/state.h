/* The one set of arrays that all 24 kernels work on. */
#ifndef STATE_H
#define STATE_H

#include <stdint.h>

enum array_id {
    X, Y, Z, U, V, W, G, SIGMA,                      /* Vectors. */
    U1, U2, U3, DU1, DU2, DU3,                       /* ADI integration. */
    PX, CX,                                          /* Predictors. */
    P, B, C, E, F, H,                                /* Particles in two dimensions. */
    GRD, EX, DEX, EX1, DEX1, VX, XX, XI, IR, RX, RH, /* Particles in one. */
    ZA, ZB, ZM, ZP, ZQ, ZR, ZU, ZV, ZZ,              /* Planes. */
    LOWER, ZONE, SCRATCH,
    ARRAY_COUNT
};

typedef uint64_t array_set;
#define A(id) ((array_set)1 << (id))
#define ALL_ARRAYS (A(ARRAY_COUNT) - 1)
#define FOR_EACH_ARRAY(id, set) for (int id = 0; id < ARRAY_COUNT; id++) if ((set) & A(id))

enum {
    PREDICTORS = 25,  /* Columns of PX and CX. */
    MESH = 64,        /* Side of B and C. */
    HISTOGRAM = 65,   /* Side of H. */
    CELLS = 2048,     /* Length of EX and DEX. */
    ROWS = 7,         /* A plane has ROWS rows of n + 1 points. */
    ADI_COLUMNS = 4,  /* U1, U2 and U3 have two levels of n + 1 rows. */
    SCAN_BLOCK = 512, /* SCRATCH has one sum for each block of Y. */
};

struct state {
    long n;
    long order; /* Of the matrix LOWER: the square root of n. */
    double *array[ARRAY_COUNT];
    long length[ARRAY_COUNT];
    double result; /* Of the last kernel that gives a scalar. */
};

/* A state with starting values in the wanted arrays, and no others. */
struct state state_create(long n, array_set wanted);
void state_reset(struct state *state, array_set arrays);
void state_destroy(struct state *state);
const char *array_name(enum array_id id);

#endif
