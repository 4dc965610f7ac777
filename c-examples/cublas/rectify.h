#ifndef RECTIFY_H
#define RECTIFY_H

#include <copresent.h>

/* Sets the negative values of a present array to zero, in OpenMP, once `ready` has completed.
 * Returns without waiting. */
void rectify_after(copresent_event ready, double *values, long count);

void wait_for_openmp(void);

#endif
