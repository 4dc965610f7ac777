/* Compiled as OpenACC by GCC, or as OpenMP by clang. */
#include "lattice.h"

#pragma omp declare mapper(deep : struct view v) map(v, v.data[:v.sites])

void map_deep(struct view *view) {
#pragma acc enter data copyin(view[:1])
#pragma acc enter data copyin(view->data[:view->sites])
#pragma omp target enter data map(mapper(deep), to: view[:1])
}

void unmap_deep(struct view *view) {
#pragma acc exit data copyout(view->data[:view->sites])
#pragma acc exit data delete(view[:1])
#pragma omp target exit data map(mapper(deep), from: view[:1])
}

void map_shallow(struct view *view) {
#pragma acc enter data copyin(view[:1])
#pragma omp target enter data map(to: view[:1])
}

void unmap_shallow(struct view *view) {
#pragma acc exit data delete(view[:1])
#pragma omp target exit data map(release: view[:1])
}
