#include "halves.h"
#include <assert.h>
#include <stdio.h>

#pragma acc routine(square) seq

int main(void)
{
    static double a[N];
    for (int i = 0; i < N; i++)
        a[i] = i;
    assert(!present_for_llvm(a));
#pragma acc data copy(a)
    {
        assert(present_for_llvm(a));
        square_with_llvm(a);
#pragma acc parallel loop present(a)
        for (int i = 0; i < N; i++)
            a[i] = square(a[i]);
        assert(a[2] == 2);
    }
    for (int i = 0; i < N; i++)
        assert(a[i] == i * i * i * i);
    assert(team_of_llvm() == 3 && call_back() == 3);
    puts("both halves are right");
}
