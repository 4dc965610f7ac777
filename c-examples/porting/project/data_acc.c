#include "heat.h"

void move_to_device(double *u, double *flux, int n) {
#pragma acc enter data copyin(u[:n]) create(flux[:n])
}

void move_to_host(double *u, double *flux, int n) {
#pragma acc exit data copyout(u[:n]) delete(flux[:n])
}
