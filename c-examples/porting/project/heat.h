/* Explicit steps of the heat equation along a rod of n points, whose ends are held. */
#ifndef HEAT_H
#define HEAT_H

void move_to_device(double *u, double *flux, int n);
void move_to_host(double *u, double *flux, int n);

/* flux[i] flows from point i + 1 to point i. */
void compute_flux(const double *u, double *flux, int n);
void apply_flux(double *u, const double *flux, int n);

#endif
