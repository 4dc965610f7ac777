#include "state.h"

#include "example.h"

/* An array has `per_point` * (n + 1) + `fixed` elements, which start in [low, high). The ranges
 * keep divisors away from zero, recurrences stable and computed indices in bounds. */
static const struct layout {
    const char *name;
    double per_point;
    long fixed;
    double low;
    double high;
} layouts[ARRAY_COUNT] = {
    [X] = {"x", 2, 1000, 0.1, 1},
    [Y] = {"y", 1, 96, 0.1, 1},
    [Z] = {"z", 1, 96, 0.1, 1},
    [U] = {"u", 1, 6, 0.1, 1},
    [V] = {"v", 2, 0, 0.1, 0.5},
    [W] = {"w", 1, 0, 0.1, 1},
    [G] = {"g", 1, 0, 0.1, 1},
    [SIGMA] = {"sigma", 1, 0, 3, 4},
    [U1] = {"u1", 2 * ADI_COLUMNS, 0, 0, 1},
    [U2] = {"u2", 2 * ADI_COLUMNS, 0, 0, 1},
    [U3] = {"u3", 2 * ADI_COLUMNS, 0, 0, 1},
    [DU1] = {"du1", 1, 0, 0, 1},
    [DU2] = {"du2", 1, 0, 0, 1},
    [DU3] = {"du3", 1, 0, 0, 1},
    [PX] = {"px", PREDICTORS, 0, 0, 1},
    [CX] = {"cx", PREDICTORS, 0, 0, 1},
    [P] = {"p", 4, 0, 0, MESH},
    [B] = {"b", 0, MESH * MESH, 0, 1},
    [C] = {"c", 0, MESH * MESH, 0, 1},
    [E] = {"e", 0, 96, 1, 3},
    [F] = {"f", 0, 96, 1, 3},
    [H] = {"h", 0, HISTOGRAM * HISTOGRAM, 0, 0},
    [GRD] = {"grd", 1, 0, 1, CELLS + 1},
    [EX] = {"ex", 0, CELLS, 0, 1},
    [DEX] = {"dex", 0, CELLS, 0.5, 1.5},
    [EX1] = {"ex1", 1, 0, 0, 0},
    [DEX1] = {"dex1", 1, 0, 0, 0},
    [VX] = {"vx", 1, 0, 0, 0},
    [XX] = {"xx", 1, 0, 0, 0},
    [XI] = {"xi", 1, 0, 0, 0},
    [IR] = {"ir", 1, 0, 0, 0},
    [RX] = {"rx", 1, 0, 0, 0},
    [RH] = {"rh", 0, CELLS + 1, 0, 0},
    [ZA] = {"za", ROWS, 0, 0.1, 1},
    [ZB] = {"zb", ROWS, 0, 0.1, 1},
    [ZM] = {"zm", ROWS, 0, 0.5, 1},
    [ZP] = {"zp", ROWS, 0, 0.1, 1},
    [ZQ] = {"zq", ROWS, 0, 0.1, 1},
    [ZR] = {"zr", ROWS, 0, 0.1, 1},
    [ZU] = {"zu", ROWS, 0, 0.1, 1},
    [ZV] = {"zv", ROWS, 0, 0.1, 1},
    [ZZ] = {"zz", ROWS, 0, 0.1, 1},
    [LOWER] = {"lower", 1, 0, 0, 0.001},
    [ZONE] = {"zone", 2, 0, -1, 1},
    [SCRATCH] = {"scratch", 1.0 / SCAN_BLOCK, 1, 0, 0},
};

struct state state_create(long n, array_set wanted) {
    struct state state = {.n = n, .order = (long)sqrt(n)};
    FOR_EACH_ARRAY(id, wanted) {
        state.length[id] = (long)(layouts[id].per_point * (n + 1)) + layouts[id].fixed;
        state.array[id] = allocate(state.length[id], sizeof(double));
    }
    state_reset(&state, wanted);
    return state;
}

void state_reset(struct state *state, array_set arrays) {
    FOR_EACH_ARRAY(id, arrays) {
        uint64_t seed = id;
        for (long i = 0; i < state->length[id]; i++) {
            state->array[id][i] = uniform(&seed, layouts[id].low, layouts[id].high);
        }
    }
    state->result = 0;
}

void state_destroy(struct state *state) {
    FOR_EACH_ARRAY(id, ALL_ARRAYS) {
        free(state->array[id]);
    }
}

const char *array_name(enum array_id id) {
    return layouts[id].name;
}
