#ifndef LATTICE_H
#define LATTICE_H

struct number {
    double re, im;
};

struct su3 {
    struct number element[3][3];
};

/* What kernels see of a lattice of matrices. */
struct view {
    struct su3 *data;
    long sites;
};

/* mapping.c, in one model. A deep mapping takes the matrices along; a shallow one is the view
 * alone, for matrices in managed memory. */
void map_deep(struct view *view);
void unmap_deep(struct view *view);
void map_shallow(struct view *view);
void unmap_shallow(struct view *view);

/* multiply.c, in the same model or the other: z = x y at each site. The views must be present. */
void multiply(struct view *z, const struct view *x, const struct view *y);

#endif
