/* Two stencils on a cube of n x n x n points, of which the outer two layers stay as they are. */
#ifndef STENCILS_H
#define STENCILS_H

#define AT(z, y, x) (((z) * n + (y)) * n + (x))

/* The six neighbours at a distance. */
#define AROUND(u, at, d)                                                                           \
    (u[(at) - (d)] + u[(at) + (d)] + u[(at) - (d) * n] + u[(at) + (d) * n] +                       \
     u[(at) - (d) * n * n] + u[(at) + (d) * n * n])

#define LAPLACIAN(now, at) (0.4 * now[at] + 0.1 * AROUND(now, at, 1))
#define WAVE13PT(now, before, at)                                                                  \
    (1.25 * now[at] - before[at] + 0.125 * AROUND(now, at, 1) - 0.01 * AROUND(now, at, 2))

#endif
