#ifndef CHANNEL_H
#define CHANNEL_H

#if defined(_OPENACC)
#define SIMULATE simulate_in_openacc
#elif defined(_OPENMP)
#define SIMULATE simulate_in_openmp
#else
#define SIMULATE simulate_serially
#endif

struct outcome {
    double gauges, energy;
};

typedef struct outcome simulation(int n, int steps, const double *depth, double *height,
                                  double *flow, double *energy);

simulation simulate_in_openacc, simulate_in_openmp, simulate_serially;

#endif
