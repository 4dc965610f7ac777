/* The ported kernel, for clang. */
void add_delta(int n, double *a, double delta)
{
#pragma omp target teams distribute parallel for map(tofrom : a[0 : n])
    for (int i = 0; i < n; i++)
        a[i] += delta;
}
