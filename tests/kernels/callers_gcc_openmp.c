#define CALLER call_from_gcc_openmp
#include "callers.c"
