/* The Fortran module other_model in OpenMP, for clang. */

void other_enter(double *values, int count) {
#pragma omp target enter data map(to: values[0:count])
}

void other_exit(double *values, int count) {
#pragma omp target exit data map(from: values[0:count])
}

void other_update(double *values, int count) {
#pragma omp target update from(values[0:count])
}

void other_add(double *values, int count, int amount) {
#pragma omp target teams distribute parallel for map(values[0:count])
    for (int i = 0; i < count; i++) {
        values[i] += amount;
    }
}
