/* Two whole time loops. In a worker with both models, OpenACC has the first part of each stage,
 * and OpenMP the second. The size is the mesh's width. */
#include "steps.h"
#include "worker.h"

enum { FIELDS = 6, SWEEPS = 18, STAGES = 6, WARM_STEPS = ON_GPU ? 4 : 1 };

struct model {
    const struct steps *steps;
    void (*sweep)(int *n, double *new, double *old);
    void (*halo)(int *n, double *field);
    void (*total)(int *n, double *field, double *mass);
};

#define MODEL(name)                                                  \
    __typeof__(*(struct model){0}.sweep) name##_sweep;               \
    __typeof__(*(struct model){0}.halo) name##_halo;                 \
    __typeof__(*(struct model){0}.total) name##_total;               \
    static const struct model name##_model = {&name##_steps, name##_sweep, name##_halo, name##_total};

#ifdef WITH_OPENACC
MODEL(openacc)
#else
#define openacc_model openmp_model
#endif
#ifdef WITH_OPENMP
MODEL(openmp)

/* The halo has the same values, but for its corners. */
void openmp_total(int *n, double *field, double *mass) {
    *mass = openmp_steps.sum(field, (*n + 2) * (*n + 2)) / (*n + 4) * *n;
}
#else
#define openmp_model openacc_model
#endif

static const struct model *const first = &openacc_model, *const second = &openmp_model;

static double *new_field(int count) {
    double *field = first->steps->new_array(count);
    second->steps->enter(field, count);
    return field;
}

static void drop_field(double *field, int count) {
    second->steps->leave(field, count);
    first->steps->drop_array(field, count);
}

/* What a mixed program must do while each runtime has a table of its own. */
static void hand_over(const struct request *request, const struct model *from, double *field,
                      int count) {
    if (request->flags & THROUGH_HOST) {
        from->steps->wait();
        from->steps->download(field, count);
        (from == first ? second : first)->steps->upload(field, count);
    }
}

/* A hundred kernels: 18 sweeps, 80 halo loops and 2 reductions. Returns the last field's mean. */
static double hydro_step(const struct request *request, int n, double **fields) {
    int count = (n + 2) * (n + 2);
    double mass = 0;
    for (int sweep = 1; sweep <= SWEEPS; sweep++) {
        double *field = fields[sweep % FIELDS];
        first->sweep(&n, field, fields[(sweep - 1) % FIELDS]);
        hand_over(request, first, field, count);
        second->halo(&n, field);
        if (sweep % (SWEEPS / 2) == 0) {
            second->halo(&n, field);
        }
        hand_over(request, second, field, count);
        if (sweep % (SWEEPS / 2) == 0) {
            first->total(&n, field, &mass);
        }
    }
    return mass / n / n;
}

CASE(hydro) {
    int n = request->size, count = (n + 2) * (n + 2), steps = 0;
    double *fields[FIELDS];
    for (int i = 0; i < FIELDS; i++) {
        fields[i] = new_field(count);
    }
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    while (keep_going(&stopwatch)) {
        EXPECT(hydro_step(request, n, fields) == SWEEPS * ++steps);
    }
    for (int i = 0; i < FIELDS; i++) {
        drop_field(fields[i], count);
    }
}

/* Twelve queued stencils, with a halo exchange after each four. */
static void stencil_step(const struct request *request, int columns, double **fields) {
    int rows = columns / 2, count = columns * rows;
    for (int stage = 1; stage <= STAGES; stage++) {
        first->steps->queue_stencil(fields[1], fields[0], columns, rows);
        hand_over(request, first, fields[1], count);
        second->steps->queue_stencil(fields[0], fields[1], columns, rows);
        hand_over(request, second, fields[0], count);
        if (stage % 2 == 0) {
            first->steps->queue_add_one(fields[2], 4 * rows);
            first->steps->queue_download_two(fields[2], fields[3], 4 * rows);
            first->steps->wait();
            first->steps->queue_upload_two(fields[2], fields[3], 4 * rows);
        }
    }
}

CASE(stencils) {
    int columns = request->size, count = columns * (columns / 2), halo = 2 * columns, steps = 0;
    double *fields[] = {new_field(count), new_field(count), new_field(halo), new_field(halo)};
    for (; steps < WARM_STEPS; steps++) {
        stencil_step(request, columns, fields);
    }
    struct stopwatch stopwatch = stopwatch_for(request, TIME);
    for (; keep_going(&stopwatch); steps++) {
        stencil_step(request, columns, fields);
    }
    first->steps->wait();
    second->steps->wait();
    EXPECT(first->steps->sum(fields[0], count) == 2.0 * STAGES * steps * count);
    for (int i = 0; i < 4; i++) {
        drop_field(fields[i], i < 2 ? count : halo);
    }
}
