/* A tide runs up a channel. Each directive is here in both models: the kernels are queued, the host
 * sets the sea level at the mouth, and it reads a gauge now and then. */
#include <math.h>

#include "channel.h"

static const double rate = 0.125;

static void advance(int n, const double *depth, double *height, double *flow) {
#pragma acc parallel loop present(depth[0:n], height[0:n], flow[0:n]) async(1)
#pragma omp target teams distribute parallel for nowait depend(inout: *height)
    for (int i = 1; i < n; i++) {
        flow[i] -= rate * depth[i] * (height[i] - height[i - 1]);
    }
#pragma acc parallel loop present(height[0:n], flow[0:n]) async(1)
#pragma omp target teams distribute parallel for nowait depend(inout: *height)
    for (int i = 1; i < n - 1; i++) {
        height[i] -= rate * (flow[i + 1] - flow[i]);
    }
}

static double read_gauges(int n, double *height) {
    double sum = 0;
#pragma acc update self(height[0:n]) async(1)
#pragma omp target update from(height[0:n]) nowait depend(inout: *height)
#pragma acc wait(1)
#pragma omp taskwait
    for (int i = 0; i < n; i++) {
        sum += height[i] * (1 + i % 7);
    }
    return sum;
}

static double total_energy(int n, const double *height, const double *flow, double *energy) {
    double total = 0;
#pragma acc parallel loop copyin(height[0:n], flow[0:n]) copyout(energy[0:n])
#pragma omp target teams distribute parallel for map(to: height[0:n], flow[0:n]) \
    map(from: energy[0:n])
    for (int i = 0; i < n; i++) {
        energy[i] = height[i] * height[i] + flow[i] * flow[i];
    }
#pragma acc parallel loop copyin(energy[0:n]) reduction(+: total)
#pragma omp target teams distribute parallel for map(to: energy[0:n]) reduction(+: total)
    for (int i = 0; i < n; i++) {
        total += energy[i];
    }
    return total;
}

struct outcome SIMULATE(int n, int steps, const double *depth, double *height, double *flow,
                        double *energy) {
    struct outcome outcome = {0};
#pragma acc data copyin(depth[0:n]) copy(height[0:n]) copy(flow[0:n])
#pragma omp target data map(to: depth[0:n]) map(tofrom: height[0:n]) map(tofrom: flow[0:n])
    for (int step = 0; step < steps; step += 4) {
        height[0] = sin(0.1 * step);
        height[1] = 0.5 * height[0];
#pragma acc update device(height[0:2])
#pragma omp target update to(height[0:2])
        for (int part = 0; part < 4; part++) {
            advance(n, depth, height, flow);
        }
        outcome.gauges += read_gauges(n, height);
    }
    outcome.energy = total_energy(n, height, flow, energy);
    return outcome;
}
