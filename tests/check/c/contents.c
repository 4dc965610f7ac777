/* Device copies that do not hold what the program thinks. */
#include "cases.h"

TEST_THIS_MODEL(dropped) {
    double *values = new_array();
    for (int i = 0; i < repeats; i++) {
#pragma acc enter data copyin(values[0:COUNT])
#pragma omp target enter data map(to: values[0:COUNT])
#pragma acc parallel loop present(values[0:COUNT])
#pragma omp target map(alloc: values[0:COUNT])
        ADD_TO_EACH(values, COUNT, 1)
#pragma acc update self(values[0:COUNT]) if(!is_faulty)
#pragma omp target update from(values[0:COUNT]) if(!is_faulty)
#pragma acc exit data delete(values[0:COUNT])              // @dropped
#pragma omp target exit data map(release: values[0:COUNT]) // @dropped
    }
}

TEST_THIS_MODEL(input_and_scratch) {
    double *input = new_array();
    double *scratch = new_array();
#pragma acc parallel loop copyin(input[0:COUNT]) create(scratch[0:COUNT])
#pragma omp target map(to: input[0:COUNT]) map(alloc: scratch[0:COUNT])
    for (int i = 0; i < COUNT; i++) {
        scratch[i] = 2 * input[i];
    }
}

TEST_THIS_MODEL(stale) {
    double *values = new_array();
#pragma acc data copy(values[0:COUNT])
#pragma omp target data map(values[0:COUNT])
    for (int i = 0; i < repeats; i++) {
        values[HALF] = -i;
#pragma acc update device(values[HALF:1]) if(!is_faulty)
#pragma omp target update to(values[HALF:1]) if(!is_faulty)
#pragma acc parallel loop present(values[0:COUNT]) // @stale
#pragma omp target map(alloc: values[0:COUNT])     // @stale
        ADD_TO_EACH(values, COUNT, 1)
    }
}

/* The host fills the next chunk before the kernel has used the last. */
TEST_THIS_MODEL(filled_early) {
    double *values = new_array();
#pragma acc data create(values[0:COUNT])
#pragma omp target data map(alloc: values[0:COUNT])
    for (int i = 0; i < repeats; i++) {
#pragma acc update device(values[0:COUNT])
#pragma omp target update to(values[0:COUNT])
        values[HALF] += is_faulty;
#pragma acc parallel loop present(values[0:COUNT]) if(i < repeats - 1) // @filled_early
#pragma omp target map(alloc: values[0:COUNT]) if(i < repeats - 1)     // @filled_early
        for (int k = 0; k < COUNT; k++) {
            (void)*(volatile double *)&values[k];
        }
    }
}

/* The upload ends in the middle of a block, whose rest the device never gets. */
TEST_THIS_MODEL(partly_uploaded) {
    double *table = new_array(), sum = 0;
#pragma acc data create(table[0:COUNT])
#pragma omp target data map(alloc: table[0:COUNT])
    {
#pragma acc update device(table[0:11])
#pragma omp target update to(table[0:11])
#pragma acc serial present(table[0:COUNT]) copyout(sum)
#pragma omp target map(alloc: table[0:COUNT]) map(from: sum)
        sum = table[10];
    }
    CHECK_EQUAL(sum, 10);
}

/* An array of numbers holds no pointers, whatever its bytes look like. */
TEST_THIS_MODEL(old_addresses) {
    double *values = new_array();
    memcpy(values, &shared, sizeof shared);
#pragma acc parallel loop copy(values[0:COUNT])
#pragma omp target map(values[0:COUNT])
    for (int i = 0; i < COUNT; i++) {
        values[i] = 0;
    }
    free(values);
}

#ifdef _OPENACC
TEST(by_value) {
    double *values = new_array(), *given = is_faulty ? values : NULL;
    bool is_null;
#pragma acc data copyin(values[0:COUNT])
#pragma acc serial firstprivate(given) copyout(is_null) // @by_value
    is_null = given == NULL;
    CHECK(is_null != is_faulty);
}
#endif

/* The host works on one half, and the device on the other. */
TEST_THIS_MODEL(halves) {
    double *values = new_array();
#pragma acc data copy(values[0:COUNT])
#pragma omp target data map(values[0:COUNT])
    {
        values[HALF] = -1;
#pragma acc parallel loop present(values[0:HALF])
#pragma omp target map(alloc: values[0:HALF])
        ADD_TO_EACH(values, HALF, 1)
    }
}

/* The host edits a result that the next kernel only writes. */
TEST_THIS_MODEL(output) {
    double *values = new_array();
#pragma acc data copy(values[0:COUNT])
#pragma omp target data map(values[0:COUNT])
    {
        values[HALF] = -1;
#pragma acc parallel loop copyout(values[0:COUNT])
#pragma omp target map(from: values[0:COUNT])
        for (int i = 0; i < COUNT; i++) {
            values[i] = 0;
        }
    }
}

/* The kernel does not follow the pointer, so the faulty twin survives on a GPU too. */
TEST_THIS_MODEL(host_pointer) {
    struct holder *holder = calloc(1, sizeof *holder);
    CHECK(holder != NULL);
    holder->values = new_array();
    for (int i = 0; i < repeats; i++) {
#pragma acc enter data copyin(holder[0:1])
#pragma omp target enter data map(to: holder[0:1])
#pragma acc enter data copyin(holder->values[0:COUNT]) if(!is_faulty)
#pragma omp target enter data map(to: holder->values[0:COUNT]) if(!is_faulty)
#pragma acc parallel present(holder[0:1])  // @host_pointer
#pragma omp target map(alloc: holder[0:1]) // @host_pointer
        holder->after = 1;
#pragma acc exit data delete(holder->values[0:COUNT]) if(!is_faulty)
#pragma omp target exit data map(release: holder->values[0:COUNT]) if(!is_faulty)
#pragma acc exit data copyout(holder[0:1])
#pragma omp target exit data map(from: holder[0:1])
    }
}

/* The array is mapped before its struct, so nothing attaches the member, unless the program follows
 * the advice. */
TEST_THIS_MODEL(unattached) {
    double *values = new_array();
    struct holder holder = {.values = values};
#pragma acc data copyin(values[0:COUNT])
#pragma omp target data map(to: values[0:COUNT])
#pragma acc data copy(holder)
#pragma omp target data map(holder)
    {
#pragma acc enter data attach(holder.values) if(!is_faulty)
#pragma omp target data map(holder.values[:0]) if(!is_faulty)
#pragma acc parallel copy(holder) // @unattached
#pragma omp target map(holder)    // @unattached
        holder.after = 1;
    }
    CHECK_EQUAL(holder.after, 1);
}

struct levels {
    double *now, *next;
};

/* The host swaps two attached members. Updating the struct is no cure, and the advice is one. */
TEST_THIS_MODEL(repointed) {
    double *first = new_array(), *second = new_array();
    struct levels levels = {first, second};
#pragma acc enter data copyin(levels)
#pragma acc enter data copyin(levels.now[0:COUNT], levels.next[0:COUNT])
#pragma omp target enter data map(to: levels, levels.now[0:COUNT], levels.next[0:COUNT])
#pragma acc exit data detach(levels.now, levels.next) if(!is_faulty)
    levels = (struct levels){second, first};
#pragma acc update device(levels) if(is_faulty)
#pragma omp target update to(levels) if(is_faulty)
#pragma acc enter data attach(levels.now, levels.next) if(!is_faulty)
#pragma omp target data map(levels.now[:0], levels.next[:0]) if(!is_faulty)
#pragma acc parallel present(levels)  // @repointed
#pragma omp target map(alloc: levels) // @repointed
    {
        struct levels *volatile seen = &levels;
        seen->now[0] = -1;
    }
#pragma acc exit data copyout(first[0:COUNT], second[0:COUNT])
#pragma omp target exit data map(from: first[0:COUNT], second[0:COUNT])
#pragma acc exit data delete(levels)
#pragma omp target exit data map(delete: levels)
    CHECK_EQUAL((is_faulty ? first : second)[0], -1);
}

/* Both sides swap the members, so they agree. */
TEST_THIS_MODEL(swapped_on_both_sides) {
    struct levels levels = {new_array(), new_array()};
#pragma acc data copyin(levels) copyin(levels.now[0:COUNT], levels.next[0:COUNT])
#pragma omp target data map(to: levels, levels.now[0:COUNT], levels.next[0:COUNT])
    for (int step = 0; step < 2; step++) {
#pragma acc serial present(levels)
#pragma omp target map(alloc: levels)
        {
            struct levels *volatile seen = &levels;
            *seen = (struct levels){seen->next, seen->now};
        }
        levels = (struct levels){levels.next, levels.now};
#pragma acc update device(levels)
#pragma omp target update to(levels)
    }
}

struct model_state {
    double *field;
    double *history;
    int host_steps;
    int device_steps;
};

static void step_with_only_the_field(struct model_state *state, int host_steps) {
#pragma acc enter data copyin(state[0:1]) copyin(state->field[0:COUNT])
#pragma omp target enter data map(to: state[0:1], state->field[0:COUNT])
    state->host_steps += host_steps;
#pragma acc parallel present(state[0:1])  // @selective
#pragma omp target map(alloc: state[0:1]) // @selective
    state->device_steps++;
#pragma acc exit data delete(state->field[0:COUNT]) copyout(state[0:1])
#pragma omp target exit data map(from: state[0:1], state->field[0:COUNT])
}

TEST_THIS_MODEL(host_only_array) {
    struct model_state state = {.field = new_array(), .history = is_faulty ? new_array() : NULL};
    step_with_only_the_field(&state, 0);
}

TEST_THIS_MODEL(host_only_counter) {
    struct model_state state = {.field = new_array()};
    step_with_only_the_field(&state, is_faulty);
}
