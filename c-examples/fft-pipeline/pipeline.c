/* Each of three passes transforms the slab's slowest axis and makes it the fastest, so the third
 * restores the layout. Within a pass, each batch takes four steps:
 *
 *     strided upload -> FFT library -> scaling kernel -> zero-copy unpack kernel
 *     \_ on a copresent queue ____/    \_ in OpenMP tasks ___________________/
 *
 * A detached task joins the two halves. While one batch is written to the host, the next ones are
 * uploaded, so the link is busy in both directions. */
#include "pipeline.h"

#include "fft.h"
#include "require.h"

#include <omp.h>

/* A few teams fill the link to the host, and leave the rest of a GPU to other batches. */
#ifdef FFT_ON_GPU
enum { UNPACK_TEAMS = 64, UNPACK_THREADS = 256 };
#else
enum { UNPACK_TEAMS = 1, UNPACK_THREADS = 1 };
#endif

/* What one batch in flight needs. */
struct slot {
    void *buffer; /* On the device: n rows of `lines` points. Each column is one transform. */
    copresent_queue queue;
    struct fft *fft;
};

struct pipeline {
    int n;
    int lines; /* Transforms per batch. */
    int device;
    void *slabs[2]; /* Pinned. A pass reads one and writes the other. */
    struct slot slots[SLOTS];
};

static void upload(const struct pipeline *pipeline, const void *slab, int batch) {
    const struct slot *slot = &pipeline->slots[batch % SLOTS];
    size_t n = pipeline->n;
    size_t lines = pipeline->lines;
    size_t slab_shape[] = {n, n * n};
    size_t batch_shape[] = {n, lines};
    size_t batch_start[] = {0, batch * lines};
    size_t origin[] = {0, 0};
    require(copresent_copy_rect(slot->buffer, slab, sizeof(double complex), 2, batch_shape, origin,
                                batch_start, batch_shape, slab_shape, pipeline->device,
                                COPRESENT_HOST, slot->queue));
}

static void fulfill_when_done(copresent_queue queue, omp_event_handle_t task) {
    copresent_event done;
    require(copresent_event_record(queue, &done));
    require(copresent_event_fulfill(done, (void (*)(uintptr_t))omp_fulfill_event, task));
    require(copresent_event_destroy(done));
}

static void submit_transform(struct pipeline *pipeline, const void *slab, int batch,
                             bool stepwise) {
    struct slot *slot = &pipeline->slots[batch % SLOTS];
    omp_event_handle_t transformed = 0;
    /* The body only queues work. Without detach, the kernels would start before that is done. */
#pragma omp task detach(transformed) depend(inout : *slot)
    {
        upload(pipeline, slab, batch);
        if (stepwise) {
            require(copresent_queue_synchronize(slot->queue));
        }
        fft_enqueue(slot->fft);
        fulfill_when_done(slot->queue, transformed);
    }
}

/* Ordinary tasks run the kernels. `target teams ... nowait` would say the same, but can crash
 * LLVM 19's helper threads on the CPU device. */
static void submit_scale(struct slot *slot, unsigned n, unsigned lines) {
    double *buffer = slot->buffer;
#pragma omp task depend(inout : *slot)
#pragma omp target teams distribute parallel for is_device_ptr(buffer)
    for (unsigned i = 0; i < 2 * n * lines; i++) {
        buffer[i] /= n;
    }
}

/* Transposes the batch straight into host memory. Neighbouring threads write neighbouring doubles,
 * so that the writes cross the link in full packets. */
static void submit_unpack(struct slot *slot, unsigned n, unsigned lines, double complex *host) {
    const double *buffer = slot->buffer;
    void *mapped;
    require(copresent_host_device_address(host, &mapped));
    double *output = mapped;
#pragma omp task depend(inout : *slot)
#pragma omp target teams distribute parallel for is_device_ptr(buffer, output) \
    num_teams(UNPACK_TEAMS) thread_limit(UNPACK_THREADS)
    for (unsigned i = 0; i < 2 * n * lines; i++) {
        unsigned line = i / 2 / n;
        unsigned row = i / 2 % n;
        output[i] = buffer[2 * (row * lines + line) + i % 2];
    }
}

static void wait_if(bool condition) {
    if (condition) {
#pragma omp taskwait
    }
}

static void run_pass(struct pipeline *pipeline, const void *from, double complex *to,
                     bool stepwise) {
    unsigned n = pipeline->n;
    unsigned lines = pipeline->lines;
    for (int batch = 0; batch < BATCHES; batch++) {
        struct slot *slot = &pipeline->slots[batch % SLOTS];
        submit_transform(pipeline, from, batch, stepwise);
        wait_if(stepwise);
        submit_scale(slot, n, lines);
        wait_if(stepwise);
        submit_unpack(slot, n, lines, to + (size_t)batch * lines * n);
        wait_if(stepwise);
    }
#pragma omp taskwait
    /* A hook fires on failure too, so ask the queues whether all went well. */
    for (int i = 0; i < SLOTS; i++) {
        require(copresent_queue_synchronize(pipeline->slots[i].queue));
    }
}

/* cuFFT works in the calling thread's CUDA context, which any OpenMP transfer makes current. */
static void bind_thread_to_device(void) {
    char byte = 0;
#pragma omp target map(tofrom : byte)
    byte++;
}

const double complex *pipeline_run(struct pipeline *pipeline, bool stepwise) {
#pragma omp parallel num_threads(SLOTS)
    {
        bind_thread_to_device();
#pragma omp single
        for (int pass = 0; pass < 3; pass++) {
            run_pass(pipeline, pipeline->slabs[pass % 2], pipeline->slabs[1 - pass % 2], stepwise);
        }
    }
    return pipeline->slabs[1];
}

double complex *pipeline_input(struct pipeline *pipeline) {
    return pipeline->slabs[0];
}

struct pipeline *pipeline_create(int n) {
    struct pipeline *pipeline = malloc(sizeof *pipeline);
    size_t slab_bytes = sizeof(double complex) * n * n * n;
    pipeline->n = n;
    pipeline->lines = n * n / BATCHES;
    require(copresent_get_device(&pipeline->device));
    bind_thread_to_device();
    for (int i = 0; i < 2; i++) {
        require(copresent_host_alloc(slab_bytes, &pipeline->slabs[i]));
    }
    for (int i = 0; i < SLOTS; i++) {
        struct slot *slot = &pipeline->slots[i];
        require(copresent_alloc(slab_bytes / BATCHES, &slot->buffer));
        require(copresent_queue_create(&slot->queue));
        slot->fft = fft_create(slot->buffer, n, pipeline->lines, slot->queue);
    }
    return pipeline;
}

void pipeline_destroy(struct pipeline *pipeline) {
    for (int i = 0; i < SLOTS; i++) {
        struct slot *slot = &pipeline->slots[i];
        fft_destroy(slot->fft);
        require(copresent_queue_destroy(slot->queue));
        require(copresent_free(slot->buffer));
    }
    for (int i = 0; i < 2; i++) {
        require(copresent_host_free(pipeline->slabs[i]));
    }
    free(pipeline);
}
