/* OpenMP's `declare mapper`, which GCC 12 lacks, on arrays that OpenACC shares. */
#include "models/cases.h"

struct vector {
    long count;
    double *values;
    double scale;
};

struct system {
    struct vector position;
    struct vector *velocity;
};

#pragma omp declare mapper(struct vector vector) map(vector, vector.values[0:vector.count])
#pragma omp declare mapper(struct system system) map(system.position, system.velocity[0:1])
#pragma omp declare mapper(first_half: struct vector it) map(it.values[0:it.count / 2])

TEST(mapper_enters) {
    ARRAY(values);
    struct vector vector = {COUNT, values, 2};
#pragma omp target enter data map(to: vector)
    openacc.add(PRESENT, values, BYTES, 1);
#pragma omp target map(vector)
    ADD_TO_EACH(vector.values, COUNT, vector.scale)
    CHECK_STALE(values);
#pragma omp target exit data map(from: vector)
    CHECK_ADDED(values, 3);
    CHECK_EQUAL(vector.values, values);
    CHECK_ABSENT(&vector);
}

TEST(mapper_finds_present_data) {
    ARRAY(values);
    struct vector vector = {COUNT, values, 2};
    openacc.enter(TO, values, BYTES);
#pragma omp target map(vector)
    ADD_TO_EACH(vector.values, COUNT, vector.scale)
    CHECK_STALE(values);
    CHECK_EQUAL(vector.values, values);
    openacc.exit(FROM, values, BYTES);
    CHECK_ADDED(values, 2);
}

TEST(named_mapper_updates) {
    ARRAY(values);
    struct vector vector = {COUNT, values, 2};
#pragma omp target data map(to: vector)
    {
        openacc.add(PRESENT, values, BYTES, 1);
#pragma omp target update from(mapper(first_half): vector)
    }
    CHECK_EQUAL(vector.values, values);
    CHECK_ADDED_TO(values, 0, COUNT / 2, 1);
}

TEST(mapper_over_array) {
    ARRAY(shared);
    ARRAY(own);
    struct vector vectors[2] = {{COUNT, shared, 1}, {COUNT, own, 2}};
    openacc.enter(TO, shared, BYTES);
#pragma omp target map(vectors[0:2])
    for (int index = 0; index < 2; index++) {
        ADD_TO_EACH(vectors[index].values, COUNT, vectors[index].scale)
    }
    CHECK_ADDED(own, 2);
    CHECK_STALE(shared);
    CHECK_EQUAL(vectors[0].values, shared);
    openacc.exit(FROM, shared, BYTES);
    CHECK_ADDED(shared, 1);
}

TEST(nested_mappers) {
    ARRAY(positions);
    ARRAY(velocities);
    struct vector velocity = {COUNT, velocities, 2};
    struct system system = {{COUNT, positions, 1}, &velocity};
    openacc.enter(TO, positions, BYTES);
#pragma omp target data map(system)
    {
        openacc.add(PRESENT, velocities, BYTES, 10);
#pragma omp target map(system)
        for (int i = 0; i < COUNT; i++) {
            system.position.values[i] += system.position.scale;
            system.velocity->values[i] += system.velocity->scale;
        }
        CHECK_STALE(velocities);
    }
    CHECK_ADDED(velocities, 12);
    CHECK_EQUAL(system.velocity, &velocity);
    CHECK_EQUAL(velocity.values, velocities);
    CHECK_STALE(positions);
    openacc.exit(FROM, positions, BYTES);
    CHECK_ADDED(positions, 1);
}
