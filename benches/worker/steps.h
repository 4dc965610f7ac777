/* What a time step is made of, in a model or in bare CUDA. */
#ifndef STEPS_H
#define STEPS_H

enum { EIGHT = 8 };

struct cell {
    int count;
    double *values;
};

struct steps {
    /* Zeros, on both sides. */
    double *(*new_array)(int count);
    void (*drop_array)(double *data, int count);

    void (*add_one)(double *data, int count);
    double (*sum)(double *data, int count);
    void (*upload)(double *data, int count);
    void (*download)(double *data, int count);
    void (*download_eight)(double **arrays, int count);

    void (*queue_add_one)(double *data, int count);
    void (*queue_upload_two)(double *left, double *right, int count);
    void (*queue_download_two)(double *left, double *right, int count);
    void (*wait)(void);

    /* Only the models have the rest. */
    void (*enter)(double *data, int count);
    void (*leave)(double *data, int count);
    void (*queue_download)(double *data, int count);
    /* Enters and leaves. Returns the sum of the cells' first values if asked, and else zero. */
    double (*deep_copy)(struct cell *mesh, int cells, int sums);
    /* Each point becomes one more than the mean of its neighbours, on a torus. */
    void (*queue_stencil)(double *to, double *from, int columns, int rows);
};

extern const struct steps openacc_steps, openmp_steps, driver_steps;

#endif
