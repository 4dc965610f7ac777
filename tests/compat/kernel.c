/* The OpenMP half of the programs here. */
void add_ten(double *values, int count) {
#pragma omp target teams distribute parallel for map(present, tofrom : values[0:count])
    for (int i = 0; i < count; i++) {
        values[i] += 10;
    }
}
