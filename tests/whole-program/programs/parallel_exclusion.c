/* What threads do in turn, or alone. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static int own = 5;
#pragma omp threadprivate(own)

int main(void) {
    int counted = 0, locked = 0, singles = 0, sections = 0, owned = 0;
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    omp_set_num_threads(6);
#pragma omp parallel
    {
        int chosen, *scratch = malloc(sizeof *scratch);
        *scratch = own += omp_get_thread_num();
#pragma omp single copyprivate(chosen)
        chosen = ++singles;
#pragma omp critical
        counted += chosen + *scratch;
        free(scratch);
        omp_set_nest_lock(&lock);
        locked += omp_test_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
#pragma omp sections reduction(+ : sections)
        {
            sections += 1;
#pragma omp section
            sections += 10;
        }
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < 12; i++) {
#pragma omp ordered
            printf("%d ", i);
        }
#pragma omp master
        puts("in order");
    }
#pragma omp parallel reduction(+ : owned)
    owned += own;
    printf("%d %d %d %d %d\n", counted, locked, singles, sections, owned);
}
