#include <omp.h>

#include "check.h"
#include "halves.h"

static void check_libgomp_sees_no_team(void)
{
    CHECK_EQUAL(omp_get_num_threads(), 1);
}

/* In the wrong layout, one half asks the other's runtime, where every thread is number 0. */
TEST(each_half_has_its_own_runtime)
{
    int numbers = 0;
#pragma omp parallel num_threads(3) reduction(+ : numbers)
    numbers += omp_get_thread_num();

    CHECK_EQUAL(numbers, 0 + 1 + 2);
    CHECK_EQUAL(llvm_run_team(3, check_libgomp_sees_no_team), 0 + 1 + 2);
}

TEST(flang_loops_run_each_iteration_once)
{
    enum { ELEMENTS = 6 };

    for (int n = 0; n < ELEMENTS; n++) {
        double a[ELEMENTS] = {0};
        int loops = flang_increment(a, ELEMENTS, n);
        for (int i = 0; i < ELEMENTS; i++)
            CHECK_EQUAL(a[i], i < n ? loops : 0);
    }
}

#ifndef COPRESENT_TEST_GPU
static void check_sum(void)
{
    const double a[] = {1, 2, 4, 8};
    CHECK_EQUAL(flang_sum(a, COUNT_OF(a)), 15);
}

TEST(flang_reduces)
{
    check_sum();
}

TEST(flang_reduces_inside_a_host_team)
{
    llvm_run_team(3, check_sum);
}
#endif

int main(int argc, char **argv)
{
    return run_named_test(argc, argv);
}
