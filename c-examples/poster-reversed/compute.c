#include <copresent.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

static void require(copresent_status status)
{
    if (status == COPRESENT_OK)
        return;
    char message[512];
    copresent_last_error(message, sizeof message);
    errx(EXIT_FAILURE, "%s", message);
}

void compute(double *a)
{
    double initial[N];
    memcpy(initial, a, sizeof initial);

#pragma omp target data map(tofrom : a[0 : N])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++)
            a[i] += 0.1;

        require(copresent_share(a, N * sizeof *a));
        triple(a);
        require(copresent_unshare(a));

        if (memcmp(a, initial, sizeof initial) != 0)
            errx(EXIT_FAILURE, "the array went through the host");
    }
}
