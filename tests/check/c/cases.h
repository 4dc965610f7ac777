/* What the C cases share. Most files have each directive in both spellings, and are compiled as
 * OpenACC by gcc and as OpenMP by gcc and clang. A comment such as `// @freed` names a line that a
 * test expects to see in a message. */
#ifndef COPRESENT_TESTS_CHECK_CASES_H
#define COPRESENT_TESTS_CHECK_CASES_H

#include <stdbool.h>

#include "models/cases.h"

#ifdef _OPENACC
#define TEST_THIS_MODEL(name) TEST(name##_openacc)
#else
#define TEST_THIS_MODEL(name) TEST_THIS_OPENMP(name)
#endif

enum { HALF = COUNT / 2 };

/* Whether a case makes its mistake. Without it, the case is its own correct twin. */
extern bool is_faulty;
/* How often a case repeats itself. The compiler cannot see it, so loops stay loops. */
extern int repeats;
/* For cases that run one after the other. */
extern double *shared;

/* COUNT elements on the heap, each its own index. */
double *new_array(void);

#endif
