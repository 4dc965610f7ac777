void cool(int n, double *u)
{
#pragma acc parallel loop present(u[:n])
    for (int i = 0; i < n; i++)
        u[i] *= 0.99;
}
