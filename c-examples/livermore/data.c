/* The data directives of the model that owns the arrays. */
#include "kernels.h"

static void copy_in(struct state *state, array_set arrays) {
    FOR_EACH_ARRAY(id, arrays) {
        double *values = state->array[id];
#pragma acc enter data copyin(values[:state->length[id]])
#pragma omp target enter data map(to: values[:state->length[id]])
    }
}

static void copy_out(struct state *state, array_set arrays) {
    FOR_EACH_ARRAY(id, arrays) {
        double *values = state->array[id];
#pragma acc exit data copyout(values[:state->length[id]])
#pragma omp target exit data map(from: values[:state->length[id]])
    }
}

static void release(struct state *state, array_set arrays) {
    FOR_EACH_ARRAY(id, arrays) {
        double *values = state->array[id];
#pragma acc exit data delete(values[:state->length[id]])
#pragma omp target exit data map(release: values[:state->length[id]])
    }
}

static void update_host(struct state *state, array_set arrays) {
    FOR_EACH_ARRAY(id, arrays) {
        double *values = state->array[id];
#pragma acc update self(values[:state->length[id]])
#pragma omp target update from(values[:state->length[id]])
    }
}

static void update_device(struct state *state, array_set arrays) {
    FOR_EACH_ARRAY(id, arrays) {
        double *values = state->array[id];
#pragma acc update device(values[:state->length[id]])
#pragma omp target update to(values[:state->length[id]])
    }
}

const struct data_directives IN_THIS_MODEL(data) = {
    copy_in, copy_out, release, update_host, update_device,
};
