/* The kernels of both compilers call this. */
#pragma omp declare target
#pragma acc routine seq
double square(double x) { return x * x; }
#pragma omp end declare target
