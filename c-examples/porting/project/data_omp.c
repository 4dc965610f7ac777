#include "heat.h"

void move_to_device(double *u, double *flux, int n) {
#pragma omp target enter data map(to: u[:n]) map(alloc: flux[:n])
}

void move_to_host(double *u, double *flux, int n) {
#pragma omp target exit data map(from: u[:n]) map(release: flux[:n])
}
