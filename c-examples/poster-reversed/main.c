#include <stdio.h>

#include "kernels.h"

void triple(double *a)
{
#pragma acc parallel loop present(a[0 : N])
    for (int i = 0; i < N; i++)
        a[i] *= 3;
}

int main(void)
{
    double a[N];
    for (int i = 0; i < N; i++)
        a[i] = i + 1;

    compute(a);

    for (int i = 0; i < N; i++)
        printf("%6.1f", a[i]);
    printf("\n");
    return 0;
}
